"""Tiny Hugging Face models with random weights, each of its family's real model and tokenizer class."""

import io
import json

import sentencepiece
import torch
import transformers

import toy

T5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
GATED_T5 = T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
BART = {"d_model": 32, "max_position_embeddings": 128, "scale_embedding": True, "init_std": 0.1} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 64, "layerdrop": 0.0}.items()
}
# How a config gives each. The target's language is new to all that have tags.
GIVEN = {
    "nllb": {"src_token": "qaa_Latn", "trg_token": "qab_Latn"},
    "m2m": {"src_token": "__en__", "trg_token": "__qab__"},
    "madlad": {"prefix": "<2qab>"},
    "mt5": {"prefix": "to:"},
    "byt5": {},
    "opus-mt": {"prefix": ">>qab<<"},
}


def _pieces(folder, name, kind="unigram", **options):
    """Write a SentencePiece model of the toy languages, and return its pieces with their scores."""
    model = io.BytesIO()
    lines = [text for pair in toy.TRAIN[:300] for text in pair] + ["to: ΑΒΓΔΕΖΗΘ"] * 5
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type=kind,
        vocab_size=150,
        hard_vocab_limit=False,
        character_coverage=1,
        minloglevel=2,
        **options,
    )
    (folder / name).write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(processor.id_to_piece(number), processor.get_score(number)) for number in range(len(processor))]


def _write_vocab(folder, pieces):
    (folder / "vocab.json").write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
    return str(folder / "vocab.json")


def _tokenizer(family, folder):
    if family == "byt5":
        return transformers.ByT5Tokenizer()
    if family in ("madlad", "mt5"):
        tags = ["<2de>", "<2fr>"] if family == "madlad" else []
        pieces = _pieces(folder, "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1, user_defined_symbols=tags)
        return transformers.T5Tokenizer(vocab=pieces, extra_ids=0)
    if family == "nllb":
        _pieces(folder, "sentencepiece.bpe.model", "bpe")
        return transformers.NllbTokenizer.from_pretrained(folder, extra_special_tokens=["eng_Latn", "fra_Latn"])
    pieces = [piece for piece, _ in _pieces(folder, "pieces.model")[3:]]
    model = str(folder / "pieces.model")
    if family == "m2m":
        return transformers.M2M100Tokenizer(_write_vocab(folder, ["<s>", "<pad>", "</s>", "<unk>", *pieces]), model)
    vocab = _write_vocab(folder, ["</s>", "<unk>", ">>deu<<", ">>fra<<", *pieces, "<pad>"])
    return transformers.MarianTokenizer(model, model, vocab)


def write_tiny(family, folder):
    folder.mkdir()
    tokenizer = _tokenizer(family, folder)
    size = max(tokenizer.get_vocab().values()) + 1
    torch.manual_seed(0)
    if family in ("nllb", "m2m"):
        # M2M-100 has its languages, and some spare pieces, after those of its vocabulary's file.
        size += len(getattr(tokenizer, "lang_token_to_id", ())) + getattr(tokenizer, "num_madeup_words", 0)
        model = transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(vocab_size=size, **BART))
    elif family == "opus-mt":
        ids = {"pad_token_id": size - 1, "decoder_start_token_id": size - 1, "eos_token_id": 0}
        config = transformers.MarianConfig(vocab_size=size, activation_function="swish", **ids, **BART)
        model = transformers.MarianMTModel(config)
    elif family == "mt5":
        model = transformers.MT5ForConditionalGeneration(transformers.MT5Config(vocab_size=size, **GATED_T5))
    else:
        model = transformers.T5ForConditionalGeneration(transformers.T5Config(vocab_size=size, **GATED_T5))
    if family in ("madlad", "mt5", "byt5"):
        # These write with a table of their own.
        model.lm_head.weight = torch.nn.Parameter(0.1 * torch.randn(size, T5["d_model"]))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if family in ("madlad", "mt5", "byt5"):
        # As their published files have it.
        config = json.loads((folder / "config.json").read_text()) | GATED_T5
        config.pop("scale_decoder_outputs", None)
        (folder / "config.json").write_text(json.dumps(config))
    return folder
