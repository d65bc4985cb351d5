"""Find and read a Marian model's vocabularies: SentencePiece models, or OPUS-MT's lists of pieces."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import yaml
from sentencepiece import sentencepiece_model_pb2 as spm

from bergamill.data.downloads import source_at
from bergamill.data.formats.source import Source
from bergamill.errors import UserError
from bergamill.nmt.models.marian_options import architecture_of
from bergamill.nmt.models.npz import StoredModel
from bergamill.pretrained.model_folder import Folder, content
from bergamill.pretrained.punctuation import replacements, with_replacements
from bergamill.vocab.pieces import EOS, UNK, Vocab, Vocabs

log = logging.getLogger(__name__)
_YAML_ENTRY = re.compile(r"(?:\? )?(.*?)\n?: (\d+)\n")
_SPECIAL_PIECES = ("</s>", "<unk>")
# OPUS-MT's script strips white space off each piece. The few that then fall together leave an id unused.
_MAX_UNUSED_IDS = 0.001
_OUTPUT_LAYERS = ("decoder_ff_logit_out", "decoder_ff_logit_l2")


def _unquote(piece: str) -> str:
    is_quoted = len(piece) > 1 and piece[0] in "\"'"
    return yaml.load(piece, yaml.BaseLoader) if is_quoted else piece


def _yaml_pieces(text: str) -> list[str]:
    """Return the pieces of a vocab.yml in the order of their ids."""
    # Entry by entry, since YAML readers take pieces such as `no`, `1` and `<<` for other things.
    entries = _YAML_ENTRY.findall(text.rstrip() + "\n")
    piece_of_id = {int(number): _unquote(piece) for piece, number in entries}
    size = max(piece_of_id) + 1
    if size - len(piece_of_id) > _MAX_UNUSED_IDS * size:
        raise ValueError(f"it has {len(piece_of_id)} of {size} ids")
    return [piece_of_id.get(number) or f"<unused-{number}>" for number in range(size)]


def _listed_pieces(listing: Source) -> list[str]:
    """Return the pieces of a vocab.yml, or of a .vocab with one on each line, in the order of their ids."""
    try:
        text = content(listing).decode("utf-8-sig").replace("\r\n", "\n")
        if listing.suffix == "yml":
            pieces = _yaml_pieces(text)
        else:
            # SentencePiece's own list has a score after each piece.
            pieces = [line.partition("\t")[0] for line in text.rstrip("\n").split("\n")]
        if not set(_SPECIAL_PIECES) <= set(pieces):
            raise ValueError(f"it lacks {' or '.join(_SPECIAL_PIECES)}")
    except (ValueError, yaml.YAMLError) as error:
        raise UserError(f"{listing.name} is not a whole list of pieces ({error}). Copy it again.") from error
    return pieces


def with_ids_of(segmenter: bytes, pieces: Sequence[str]) -> bytes:
    """Return the SentencePiece model renumbered by `pieces`. OPUS-MT keeps the model and the numbering apart."""
    model = spm.ModelProto.FromString(segmenter)
    kinds = spm.ModelProto.SentencePiece
    own = {piece.piece: (piece.score, piece.type) for piece in model.pieces}
    own |= {"</s>": (0, kinds.CONTROL), "<unk>": (0, kinds.UNKNOWN)}
    del model.pieces[:]
    for piece in pieces:
        score, kind = own.get(piece, (0, kinds.UNUSED))
        model.pieces.add(piece=piece, score=score, type=kind)
    model.trainer_spec.vocab_size = len(pieces)
    return model.SerializeToString()


def read_vocab(source: Source, pieces: Sequence[str] = ()) -> Vocab:
    """Read a SentencePiece model, renumbered by `pieces` if there are any."""
    try:
        vocab = Vocab(with_ids_of(content(source), pieces) if pieces else content(source))
    except UserError:
        raise
    except Exception as error:  # protobuf's and SentencePiece's own
        raise UserError(f"{source.name} is no SentencePiece model, or is damaged. Copy it again.") from error
    if not vocab.has_marian_ids:
        raise UserError(f"{source.name} does not have </s> at {EOS} and <unk> at {UNK}, as Marian needs. Give another.")
    return vocab


def _special_ids_first(pieces: list[str]) -> list[int]:
    """Return a list's ids in the order that gives </s> and <unk> the ids that they have everywhere here."""
    special = [pieces.index(piece) for piece in _SPECIAL_PIECES]
    return [*special, *(number for number in range(len(pieces)) if number not in special)]


def _reordered(model: StoredModel, src_order: list[int], trg_order: list[int]) -> StoredModel:
    """Return the model with the weights of its pieces in another order."""
    # The order and the axis of each weight that has an entry for every piece.
    by_piece = {"Wemb": (trg_order, 0), "encoder_Wemb": (src_order, 0), "decoder_Wemb": (trg_order, 0)}
    for layer in _OUTPUT_LAYERS:
        by_piece |= {f"{layer}_Wt": (trg_order, 0), f"{layer}_W": (trg_order, 1), f"{layer}_b": (trg_order, 1)}
    weights = dict(model.weights)
    for name, (order, axis) in by_piece.items():
        # A list of another size is another model's, which the caller's check reports.
        if name in weights and weights[name].shape[axis] == len(order):
            weights[name] = weights[name].take(order, axis)
    return replace(model, weights=weights)


def _with_listed_vocabs(model: StoredModel, folder: Folder) -> tuple[StoredModel, Vocabs] | None:
    """Return an OPUS-MT package's model and vocabularies, both renumbered, or None for another kind of folder."""
    if folder.files is None:
        return None
    if folder.find(["source.bpe"]):
        raise UserError(f"{folder.name} splits text with Moses and BPE. Give a release that has a source.spm.")
    segmenters = [file for name in ("source.spm", "target.spm") if (file := folder.find([name]))]
    if len(segmenters) < 2:
        return None
    # Marian's own folder keeps the two lists from which it made the joint one.
    separate = [] if model.joint else ["*{side}.vocab"]
    vocabs = []
    orders = []
    for side, segmenter in zip(("src", "trg"), segmenters, strict=True):
        names = [*separate, "*vocab.yml", "*{side}.vocab", "*.vocab"]
        listing = folder.find([name.format(side=side) for name in names])
        if listing is None:
            return None
        pieces = _listed_pieces(listing)
        orders.append(_special_ids_first(pieces))
        vocabs.append(read_vocab(segmenter, [pieces[number] for number in orders[-1]]))
    if script := folder.find(["preprocess.sh"]):
        vocabs[0] = with_replacements(vocabs[0], replacements(content(script).decode(errors="replace")))
    return _reordered(model, *orders), Vocabs.of(vocabs)


def _find_sentencepiece_models(folder: Folder, languages: Sequence[str]) -> list[Source]:
    """Return the folder's source and target vocabularies, as Mozilla or HPLT names them, or nothing."""
    src, trg = languages
    joint = ["vocab.spm", f"vocab.{src}{trg}.spm", f"vocab.{trg}{src}.spm", "vocab.????*.spm"]
    joint += [f"model.{src}-{trg}.spm", f"model.{trg}-{src}.spm", "model.*.spm"]
    found = []
    for side, code in zip(("src", "trg"), languages, strict=True):
        file = folder.find([f"vocab.{code}.spm", f"{side}vocab.{src}{trg}.spm", f"{side}vocab.*.spm", *joint])
        if file is None:
            return []
        found.append(file)
    return found


def are_own_vocabs(model: StoredModel, vocabs: Vocabs) -> bool:
    """Tell whether the model may have been trained with them. Only our own models record their vocabularies."""
    if model.vocab_sums and list(model.vocab_sums) != [vocab.sha256 for vocab in vocabs]:
        return False
    architecture = architecture_of(model)
    return (architecture.src_size, architecture.trg_size) == (len(vocabs.src), len(vocabs.trg))


def with_vocabs(
    model: StoredModel, folder: Folder, languages: Sequence[str], named: Sequence[str], run_vocabs: Sequence[str] = ()
) -> tuple[StoredModel, Vocabs]:
    """Return the model with its vocabularies: those that are named for it, or beside it, or `continuation.vocab`."""
    sources = [source_at(location, folder.places) for location in named]
    if not sources and (listed := _with_listed_vocabs(model, folder)):
        return listed
    sources = sources or _find_sentencepiece_models(folder, languages)
    if not sources and run_vocabs:
        log.warning("%s has no vocabulary, so continuation.vocab is taken to be its own.", folder.name)
        sources = [source_at(location, folder.places) for location in run_vocabs]
    if not sources:
        raise UserError(
            f"{folder.name} has no vocab.spm or vocab.{languages[0]}.spm, and a model is of no use without"
            " its own vocabulary. Put it there, or name it with `vocabs` beside `url`."
        )
    return model, Vocabs.of([read_vocab(source) for source in sources])
