"""The commands that need no trained model."""

import subprocess
import sys
from xml.etree import ElementTree

import toy
from bergamill.steps.common.declaration import TARGETS
from harness import ROOT, bergamill, run, run_folder

PRODUCTION = ROOT / "configs/production.en-de.yml"


def test_init_writes_a_config_that_plans(tmp_path):
    (tmp_path / "first.yml").write_text(bergamill("init", "EN", "no").stdout)
    toy.write_tsv(tmp_path / "corpus.tsv", toy.TRAIN)

    assert "results/en-no/first" in bergamill("plan", "first.yml", cwd=tmp_path).stdout


def test_plan_lists_and_draws_every_step_and_leaves_no_run_folder(tmp_path):
    output = bergamill("plan", PRODUCTION, "--dag", "graph.svg", "--", "--resources", "gpu=4", cwd=tmp_path).stdout

    rows = {row[0].rstrip("*"): row for row in map(str.split, output.splitlines()) if len(row) == 8}
    labels = {
        text.split()[0] for text in ElementTree.parse(tmp_path / "graph.svg").getroot().itertext() if text.strip()
    }
    assert set(TARGETS) - {"parent", "study"} <= rows.keys() & labels
    # Two teachers, and the encoding of their two corpora.
    assert (rows["teacher"][1:3], rows["teacher"][4], rows["align"][4]) == (["4", "4"], "4", "0")
    assert not (tmp_path / "results").exists()


def test_snakemake_builds_the_graph_without_torch_or_a_network(tmp_path):
    script = (
        "import atexit, socket, sys\nfrom snakemake.cli import main\n"
        "atexit.register(lambda: print('torch' in sys.modules))\nsocket.socket.connect = None\nmain()"
    )
    options = ["-n", "-s", ROOT / "Snakefile", "--configfile", PRODUCTION, "--profile", ROOT / "profiles/local"]

    result = subprocess.run([sys.executable, "-c", script, *options], cwd=tmp_path, capture_output=True, text=True)

    assert (result.returncode, result.stdout.split()[-1]) == (0, "False"), result.stderr
    assert "train_teacher" in result.stdout


def test_requests_stay_within_the_sites_limits(tmp_path):
    limits = ["--resources", "gpu=8", "gpus_per_training=2", "max_mem_mb=5000", "max_runtime=600", "max_gpu_runtime=90"]

    output = bergamill("plan", PRODUCTION, "--profile", "slurm", "--", *limits, cwd=tmp_path).stdout

    rows = {row[0]: row[4:] for row in map(str.split, output.splitlines()) if len(row) == 8}
    assert (rows["teacher*"][:2], rows["teacher*"][3], rows["download"][3]) == (["2", "5000"], "90", "600")
    assert "GPU hours" in output


def test_a_large_preset_is_not_trained_without_a_gpu(tmp_path):
    config = toy.write_config(tmp_path, {"preset": "gpu"})

    refusal = bergamill("run", config, "--", "--resources", "gpu=0", cwd=tmp_path, status=1).stderr

    assert "laptop" in refusal
    assert "--allow-cpu" in refusal
    assert not (run_folder(config) / "logs").exists()


def test_a_failed_job_is_named_with_its_cause_and_log(tmp_path):
    config = toy.write_config(tmp_path, datasets={"train": ["file_mono.[LANG]"]})

    failure = run(config, "--until", "download", status=1).stderr

    assert "mono.qaa has 380 lines and mono.qab has 600" in failure
    assert "Its log is" in failure
    assert "mono.qaa has 380 lines" in (run_folder(config) / "report/index.html").read_text()
    assert failure.splitlines()[-2] in bergamill("status", config).stdout


def test_a_missing_config_or_export_is_a_short_error(tmp_path):
    assert "bergamill init" in bergamill("run", tmp_path / "none.yml", status=1).stderr
    assert "export/ folder" in bergamill("translate", tmp_path, status=1).stderr


def test_preview_prints_the_pairs(tmp_path):
    (tmp_path / "my corpus.tsv").write_bytes("\ufeffde\ten\r\nGrüße\tGreetings\r\n".encode())

    result = bergamill("preview", "file_my corpus.tsv", "--src", "en", "--trg", "de", cwd=tmp_path)

    assert result.stdout == "Greetings\tGrüße\n"
