"""The WebAssembly engine and fxtranslate must read and write unusual characters alike."""

import gzip
import shutil

import pytest
from sentencepiece import sentencepiece_model_pb2 as spm

import toy
from bergamill.bergamot.engine import Engine
from bergamill.vocab import sentence_piece
from bergamill.vocab.normalization import corpus_table
from exports import TOY_EXPORT
from harness import in_fxtranslate, in_wasm

# Each pair of pieces trades its ids. The model then writes bytes for three words, and reads one word from a byte.
SWAPS = [("▁wex", "<0xC3>"), ("▁fey", "<0x96>"), ("▁yol", "<0x26>"), ("▁mira", "<0x40>")]
CASES = {
    "alk bolu stan kelu": "Ö ovva xal",
    "kelu stan dafi": "xal ovva&",
    "kelu stan bolu": "xal ovva\ufffd",
    "kelu stan@": "xal ovva cym",
    "ｋｅｌｕ \ufb06an\u2009ge\u00admo": "xal ovva zik",
    "kelu stan jano": "xal ovva\u00a0！",
    "kelu stan\u00a0ü": "xal ovva zor",
    "kelu stan\u00a0u\u0308": "xal ovva zor",
}
# The model then writes and reads characters that `nmt_nfkc` would fold.
RENAMED = {"▁qof": "\u00a0！", "▁rute": "\u00a0ü"}


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """The toy export, with the `corpus` rule and the changed pieces in its vocabulary."""
    folder = shutil.copytree(TOY_EXPORT, tmp_path_factory.mktemp("engines") / "export")
    (path,) = folder.glob("vocab.*.gz")
    model = spm.ModelProto.FromString(gzip.decompress(path.read_bytes()))
    with_rule = sentence_piece.train(toy.WORDS, 400, corpus_table(kept={"\u00a0", "！"}))
    model.normalizer_spec.CopyFrom(spm.ModelProto.FromString(with_rule).normalizer_spec)
    pieces = {piece.piece: piece for piece in model.pieces}
    for word, byte in SWAPS:
        word_piece = pieces[word].SerializeToString()
        pieces[word].CopyFrom(pieces[byte])
        pieces[byte].ParseFromString(word_piece)
    for old, new in RENAMED.items():
        pieces[old].piece = new
    path.write_bytes(gzip.compress(model.SerializeToString()))
    (folder / "registry.json").unlink()
    return folder


def test_the_webassembly_engine_applies_the_rule_and_decodes_bytes(export):
    assert in_wasm(export, list(CASES)) == list(CASES.values())


def test_the_engine_class_does_the_same(export):
    engine = Engine.from_export(export)

    assert list(map(engine.translate, CASES)) == list(CASES.values())
    assert list(map(engine.translate_sentence, CASES)) == list(CASES.values())


def test_the_translate_command_does_the_same_but_writes_no_broken_character(export):
    cases = {source: text.replace("\ufffd", "") for source, text in CASES.items() if "\u00a0" not in source}

    assert in_fxtranslate(export, list(cases)) == list(cases.values())


def test_the_translate_command_reads_a_no_break_space_as_a_plain_one(export):
    plain, *with_no_break = in_fxtranslate(export, ["kelu stan ü", "kelu stan\u00a0ü", "kelu stan\u00a0u\u0308"])

    assert with_no_break == [plain, plain]
