"""`init --find`, against a server that answers as OPUS's store and its API do, with the real list of OPUS."""

import json
import re

import pytest
import yaml
from mtdata.entry import Entry

from bergamill.cli import init
from bergamill.config.datasets import Places
from bergamill.config.loading import load_config
from bergamill.data.finding import choice
from bergamill.data.finding.catalogue import opus_corpora, read_catalogue
from bergamill.data.finding.corpus import Corpus
from bergamill.data.finding.duplicates import mark_duplicates
from bergamill.data.finding.firefox_models import REGISTRY, find_parent
from bergamill.data.finding.sizes import with_sizes
from bergamill.data.sources import mtdata_index, opus
from bergamill.errors import UserError
from bergamill.steps.common.datasets import import_settings
from bergamill.steps.common.keys import DatasetKey
from harness import imported, shared
from packing import zipped

ENTRIES = [
    Entry(name, f"https://example.org/{name}.tsv")
    for name in (
        "Statmt-newstest_ende-2020-eng-deu", "Statmt-europarl_wmt13-7-deu-eng", "Statmt-europarl-10-deu-eng",
        "Tilde-rapid-2016-deu-eng", "Tilde-rapid-2019-deu-eng", "Tilde-rapid-2019-eng-fin", "Tilde-ecb-2017-deu-eng",
        "ELRC-bmi_brochure_civil_protection-1-deu-eng", "ELRC-hrw_dataset_v1-1-deu-eng",
    )
]  # fmt: skip


@pytest.fixture(scope="module")
def packages():
    return [package for package in opus.listed_packages() if package.first[:2] == "en" or package.second[:2] == "en"]


@pytest.fixture(scope="module")
def german(packages):
    return read_catalogue(ENTRIES, packages, ("en", "de"))


def test_the_newest_version_of_each_corpus_is_listed_once(german):
    reasons = {corpus.key: corpus.left_out for corpus in mark_duplicates(german.train)}

    for key in ("opus_Europarl/v8", "mtdata_Tilde-rapid-2019-deu-eng", "mtdata_ELRC-hrw_dataset_v1-1-deu-eng"):
        assert reasons[key] is None
    assert not {"opus_Europarl/v7", "opus_Tatoeba/v20190709", "mtdata_Tilde-rapid-2016-deu-eng"} & reasons.keys()
    assert reasons["mtdata_Statmt-europarl-10-deu-eng"] == "it repeats opus_Europarl/v8"
    assert reasons["mtdata_Tilde-ecb-2017-deu-eng"].startswith("it repeats")
    assert reasons["opus_CCMatrix/v1"] == "it repeats opus_NLLB/v1"
    assert "ELRC-632-BMI_Brochure_Civil" in reasons["mtdata_ELRC-bmi_brochure_civil_protection-1-deu-eng"]
    for name in ("ELRC-wikipedia_health", "ELRC_2922"):
        assert reasons[f"opus_{name}/v1"] == "it repeats opus_ELRC-3063-wikipedia_health/v1"


def test_test_sets_and_corpora_with_known_faults_are_kept_out_of_train(german):
    reasons = {corpus.name: corpus.left_out for corpus in german.train}

    assert reasons["WMT-News"] == reasons["ELRC-4992-Customer_Support_MT"] == "it holds test sets"
    assert "swapped sides" in reasons["LinguaTools-WikiTitles"]
    assert german.tests[-1] == "mtdata_Statmt-newstest_ende-2020-eng-deu"


@pytest.mark.parametrize("code", ["de", "no", "zh", "zh_hant", "sr", "pt_br"])
def test_a_found_corpus_is_imported_however_opus_labels_its_languages(server, packages, code):
    by_address = {package.address: package for package in packages}
    # One corpus for each way in which OPUS labels the pair.
    by_labels = {by_address[corpus.addresses[0]][2:]: corpus for corpus in opus_corpora(packages, ("en", code))}

    assert len(by_labels) > 1
    for labels, corpus in by_labels.items():
        stem = f"{corpus.name}.{'-'.join(labels)}"
        members = {f"{stem}.{label}": "Hello\n" if label[:2] == "en" else "Other\n" for label in labels}
        server.files[corpus.addresses[0].removeprefix("https:/")] = zipped(members | {"README": "", f"{stem}.xml": ""})
        assert imported(corpus.key, languages=("en", code), mirrors=server.mirrors) == [("Hello", "Other")]


def serve(server, corpora, counts):
    """Serve each corpus, and the answer of OPUS's API, in which a count may be an empty string."""
    server.files |= {corpus.addresses[0].removeprefix("https:/"): bytes(110_000) for corpus in corpora}
    listed = [{"url": corpus.addresses[0], "alignment_pairs": counts.get(corpus.name, "")} for corpus in corpora]
    query = "/opus.nlpl.eu/opusapi/?source=de&target=en&preprocessing=moses"
    server.files[query] = json.dumps({"corpora": listed}).encode()


@pytest.fixture
def find(server, packages, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(mtdata_index, "entries", lambda: ENTRIES)
    monkeypatch.setattr(opus, "listed_packages", lambda: packages)

    def find_and_save(preset):
        files = dict.fromkeys(("train", "dev", "test", "mono_src", "mono_trg"), ())
        mirror = [f"{prefix}={place}" for prefix, place in server.mirrors.items()]
        init.run(src="en", trg="de", find=True, preset=preset, time_budget=None, mirror=mirror, **files)
        (tmp_path / "found.yml").write_text(capsys.readouterr().out)
        return tmp_path / "found.yml"

    return find_and_save


def test_the_config_has_sizes_a_choice_for_its_preset_and_no_corpus_that_is_gone(server, german, find):
    counts = {"NLLB": 247_000_000, "Tatoeba": 300_000, "Books": 9000, "RF": 150}
    serve(server, [corpus for corpus in german.train if corpus.name in (*counts, "Tilde-rapid")], counts)
    server.files["/object.pouta.csc.fi/OPUS-NLLB/v1/moses/de-en.txt.zip"] = b"PK"
    server.sizes["/object.pouta.csc.fi/OPUS-NLLB/v1/moses/de-en.txt.zip"] = 20 * 10**9

    path = find("laptop")

    text = path.read_text()
    config = load_config([path])
    assert re.search(r"\n    - opus_Books/v1 +# 9,000 pairs, 0.1 MB\n", text)
    assert re.search(r"\n    - mtdata_Tilde-rapid-2019-deu-eng +# about 1,000 pairs", text)
    assert re.search(r"# - opus_NLLB/v1 +# 247,000,000 pairs, 20,000.0 MB; the run has no need of it", text)
    assert re.search(r"# - opus_Europarl/v8 +# it is gone from its server", text)
    assert re.search(r"# - opus_RF/v1 .*too small", text)
    tatoeba, books, _ = (DatasetKey(role="train", dataset=each.file_name) for each in config.datasets.of("train"))
    assert import_settings(config, tatoeba).max_sentences == 50_000 - 9000 - 1000
    assert import_settings(config, books).max_sentences is None
    assert config.mirrors == server.mirrors

    everything = yaml.safe_load(find("production").read_text())
    assert everything["datasets"]["train"][0] == "opus_NLLB/v1"
    assert "dataset-options" not in everything


def test_a_pair_whose_corpora_are_all_gone_is_refused_with_their_names(find):
    with pytest.raises(UserError, match=r"(?s)--train FILE.*opus_Books/v1: it is gone"):
        find("laptop")


def test_a_copy_stands_in_for_a_corpus_that_is_gone_and_a_dead_server_is_named(server, german, tmp_path):
    names = ("Europarl", "Statmt-europarl", "Books", "Tilde-rapid")
    corpora = {corpus.name: corpus for corpus in german.train if corpus.name in names}
    serve(server, [corpora["Statmt-europarl"]], {})
    server.files[corpora["Books"].addresses[0].removeprefix("https:/")] = b"<!DOCTYPE html>This domain is for sale"
    server.refusals[corpora["Tilde-rapid"].addresses[0].removeprefix("https:/")] = [(503, {})]

    sized, _ = with_sizes(list(corpora.values()), Places(tmp_path, server.mirrors))

    assert {corpus.name: corpus.left_out for corpus in mark_duplicates(sized)} == {
        "Europarl": "it is gone from its server",
        "Books": "it is gone from its server",
        "Statmt-europarl": None,
        "Tilde-rapid": "its server does not answer",
    }


def chosen(sizes, preset="laptop", budget_seconds=None):
    corpora = [
        Corpus(f"opus_{name}/v1", name, (), pairs=pairs, is_counted=bool(pairs)) for name, pairs in sizes.items()
    ]
    found = choice.choose(corpora, choice.appetite_of(preset, budget_seconds, has_gpu=False))
    return {corpus.name: corpus.sample or corpus.pairs for corpus in found if not corpus.left_out}


def test_a_longer_time_budget_takes_more_and_larger_corpora():
    sizes = {"Europarl": 2_000_000, "Tatoeba": 300_000, "NLLB": 200_000_000}

    assert chosen(sizes, budget_seconds=3600) == {"Tatoeba": 50_000}
    assert chosen(sizes, budget_seconds=20 * 3600) == {"Europarl": 700_000, "Tatoeba": 300_000}


def test_mined_text_is_sampled_where_there_is_little_else():
    assert chosen({"Tatoeba": 100, "wikimedia": 900, "CCAligned": 3_000_000, "NLLB": 9_000_000}) == {
        "CCAligned": 49_100,
        "wikimedia": 900,
    }


def test_many_small_corpora_make_way_for_one_that_has_enough():
    found = chosen({f"ELRC-{number}": 300 for number in range(30)} | {"WikiMatrix": 400_000})

    assert sum(found.values()) == 50_000
    assert len(found) == 7


def test_without_sizes_the_choice_goes_by_name_and_is_capped():
    found = chosen(dict.fromkeys(["NLLB", "Tatoeba", "KDE4", "Books", "ECB", "DGT"]), "smoke")

    assert found == dict.fromkeys(["Books", "Tatoeba", "DGT", "ECB"], 1250)


@pytest.fixture
def firefox_registry():
    """Firefox's real pairs and file names, in the form that Mozilla's models.json has."""
    kinds = {"model": "model", "vocab": "vocab", "srcvocab": "srcVocab", "trgvocab": "trgVocab"}
    models = {}
    for pair, listed in json.loads(shared("bergamot/registry.json").read_text()).items():
        if "model" not in listed:
            continue
        files = {kinds[kind]: {"path": f"{pair}/{listed[kind]['name']}.gz"} for kind in kinds if kind in listed}
        architecture = "tiny" if listed["model"]["size"] < 30e6 else "base"
        status = "Release" if listed["model"]["modelType"] == "prod" else None
        models[f"{pair[:2]}-{pair[2:]}"] = [{"architecture": architecture, "releaseStatus": status, "files": files}]
    return json.dumps({"baseUrl": "https://example.org/models", "models": models}).encode()


@pytest.mark.parametrize(
    ("pair", "expected"), [("en-gn", "en-es"), ("wo-en", "fr-en"), ("en-kk", "en-ru"), ("gn-es", "en-es")]
)
def test_the_offered_parent_shares_a_side_and_has_a_neighbouring_language(firefox_registry, pair, expected):
    model = find_parent(*pair.split("-"), firefox_registry)

    assert f"{model.src}-{model.trg}" == expected


@pytest.mark.parametrize("registry", [b"", b"<html>", b"[]", b'{"models": 3}'])
def test_no_parent_is_offered_without_a_shared_side_or_a_registry(firefox_registry, registry):
    assert find_parent("yo", "sw", firefox_registry) is None
    assert find_parent("en", "sw", registry) is None


def test_the_offered_parent_works_once_its_lines_are_no_comments(server, german, find, firefox_registry):
    serve(server, [corpus for corpus in german.train if corpus.name == "Books"], {"Books": 9000})
    server.files[REGISTRY.removeprefix("https:/")] = firefox_registry
    path = find("laptop")
    assert load_config([path]).continuation.models.parent is None

    path.write_text(re.sub(r"# continuation:\n(# .*\n)+", lambda part: part[0].replace("# ", ""), path.read_text()))

    parent = load_config([path]).continuation.models.parent
    assert parent.url == "https://example.org/models/ende/model.ende.intgemm.alphas.bin.gz"
    assert parent.license == "MPL-2.0"
    assert len(parent.vocabs) == 1
