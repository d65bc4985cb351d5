"""The translate step, against CTranslate2 called plainly in float32, as Mozilla's pipeline calls it."""

import time
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
from sacrebleu.metrics import CHRF

from benchmarks.common import show, timed
from bergamill.config.options import Decoding
from bergamill.config.settings import DecodeSettings
from bergamill.nmt.decode.ctranslate import convert
from bergamill.nmt.decode.translation import TextTranslator, translate_rows
from bergamill.nmt.models.npz import StoredModel
from bergamill.text.metrics import corpus_scores
from bergamill.text.streams import Row, read_rows
from bergamill.vocab.pieces import Vocabs

_BEAM = 8


def _plainly(translator: ctranslate2.Translator, vocabs: Vocabs, pairs: Sequence[Row]) -> list[str]:
    sources = [list(map(str, ids[:-1])) for ids in vocabs.src.encode([src for src, _ in pairs])]
    results = translator.translate_batch(
        sources, max_batch_size=5000, batch_type="tokens", beam_size=_BEAM, num_hypotheses=_BEAM
    )
    chrf = CHRF()
    chosen = []
    for result, (_, reference) in zip(results, pairs, strict=True):
        texts = [vocabs.trg.decode([int(token) for token in each if token.isdigit()]) for each in result.hypotheses]
        scores = [chrf.sentence_score(text, [reference]).score for text in texts]
        chosen.append(texts[scores.index(max(scores))])
    return chosen


def translating(folder: Path, run: Path) -> None:
    model = run / "models/teacher-1/model.npz"
    vocab = [run / "vocab/vocab.spm"]
    if not model.exists():
        remedy = "Run configs/multi30k.en-de.yml with `distil: true` first."
        return show("Translating", f"not measured: there is no {model}. {remedy}")
    pairs = list(read_rows(folder / "dev.tsv"))
    vocabs = Vocabs.load(vocab)
    references = [trg for _, trg in pairs]
    peer = ctranslate2.Translator(
        str(convert(StoredModel.read(model, vocabs), vocabs, folder)), compute_type="float32", intra_threads=1
    )
    with timed(time.process_time) as plain:
        chrf = corpus_scores(_plainly(peer, vocabs, pairs), references)["chrf"].value
    show(
        f"Plain CTranslate2, beam {_BEAM}, n-best choice", f"{len(pairs) / plain.seconds:.0f} lines/s, chrF {chrf:.2f}"
    )
    for name, decoder, members in (
        ("The translate step", "ctranslate2", 1),
        ("Our own search, for each of 2 members", "marian", 2),
    ):
        settings = DecodeSettings.model_validate({"options": Decoding(beam_size=_BEAM), "decoder": decoder})
        translator = TextTranslator([model] * members, vocab, settings)
        with timed(time.process_time) as took:
            found = [text for _, text in translate_rows(pairs, translator)]
        change = corpus_scores(found, references)["chrf"].value - chrf
        show(name, f"{members * plain.seconds / took.seconds:.2f} times as fast, chrF {change:+.2f}")
