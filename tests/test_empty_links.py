"""The check of links, which runs no WebAssembly, finds what that engine does."""

import pytest

import toy
from bergamill.evaluation.empty_links import linkable_words, measure_empty_links
from bergamill.nmt.models.weights import load_model
from bergamill.vocab.pieces import Vocabs
from harness import in_wasm, run_folder


def test_as_many_links_are_empty_as_in_the_engine(toy_run):
    export = run_folder(toy_run.config) / "export"
    vocabs = Vocabs.load([export / "float/vocab.spm"])
    # The toy model leaves out a sentence's further words.
    sources = [f"{first} {second}" for (first, _), (second, _) in zip(toy.UNSEEN[:20], toy.DEV, strict=False)]
    links = [
        f"{text[:start]}<a>{text[start:end]}</a>{text[end:]}" for text in sources for start, end in linkable_words(text)
    ]
    empty = ["<a></a>" in text or "<a>" not in text for text in in_wasm(export, links, html=True)]

    found = measure_empty_links(
        load_model(export / "float/model.npz", vocabs).eval(), vocabs, sources, in_wasm(export, sources)
    )

    assert 0.1 < found.value == pytest.approx(sum(empty) / len(empty), abs=0.05)
