"""Everything that is known of the run folder's older formats. It reads their files as data, and builds no graph.

Format 1 kept each job's own settings, and its logs by target. Format 2 had records, but of settings without their
defaults. This module says what such a run has finished, and `workflow/sealing.py` gives that today's records.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bergamill import paths
from bergamill.text.atomic import atomic_path, read_json, write_json
from bergamill.text.hashing import digest, file_sha256

Tree = dict[str, Any]

# The values that keys had by default, where today's differ.
_OLD_DEFAULTS = {"spm-norm-rule": "nmt_nfkc", "drop-faulty-translations": False}
_MIXING_KEYS = ("related-max-sentences", "related-epochs")
# These steps had their version 2 in a run of `recipe: 2`.
_STEPS_OF_RECIPE = ("import_dataset", "import_test_set", "clean_dataset", "take_corpus", "take_model", "make_vocab")
# A job's name under logs/ in format 1, and today. The first pattern that fits counts. `#` is a shard's number.
_FORMAT_1_JOBS = {
    r"toolchain/machine": "check_machine",
    r"toolchain/comet-model": "fetch_comet",
    r"toolchain/(.+)": r"build_environment/\1",
    r"download/given/(.+)-corpus": r"take_corpus/\1",
    r"download/given/(.+)": r"take_model/\1",
    r"download/((?:dev)?test/.+)": r"import_test_set/\1",
    r"download/(.+)": r"import_dataset/\1",
    r"analyze/(.+)": r"analyze_dataset/\1",
    r"clean/(.+)": r"clean_dataset/\1",
    r"bicleaner/scorer": "learn_scorer/group",
    r"bicleaner/model": "find_bicleaner_ai",
    r"bicleaner/split": "split_for_scoring/group",
    r"bicleaner/(\d+)": r"score_pairs/group#\1",
    r"bicleaner/join": "share_out_scores",
    r"bicleaner/train/(.+)": r"apply_threshold/\1",
    r"bicleaner/(.+)": r"keep_fluent/\1",
    r"merge/held-out-(.+)": r"hold_out/\1",
    r"merge/reserve-(.+)": r"reserve_sentences/\1",
    r"merge/parallel": "merge_parallel",
    r"merge/given-(.+)": r"merge_given/\1",
    r"merge/devtest": "merge_dev",
    r"merge/overlap-(.+)": r"check_overlap/\1",
    r"merge/weights": "weigh_sources",
    r"merge/(.+)": r"merge_mono/\1",
    r"vocab/vocab": "make_vocab",
    r"backward/backward": "train_backward",
    r"backtranslate/split": "split_for_backward",
    r"backtranslate/join": "join_backtranslations",
    r"backtranslate/(\d+)": r"backtranslate_shard#\1",
    r"align/(.+)/join": r"join_links/\1",
    r"align/(.+)/(\d+)": r"align_shard/\1#\2",
    r"teacher/(.+)": r"train_teacher/\1",
    r"translate/(.+)/split": r"split_for_teacher/\1",
    r"translate/join": "join_translations",
    r"translate/(.+)/(\d+)": r"translate_shard/\1#\2",
    r"cefilter/split": "split_for_rescoring",
    r"cefilter/cut": "cut_worst",
    r"cefilter/(\d+)": r"score_shard#\1",
    r"shortlist/shortlist": "make_shortlist",
    r"student/student": "train_student",
    r"finetune/student-finetuned": "finetune_student",
    r"quantize/quantize": "quantize_student",
    r"evaluate/scores": "tabulate_scores",
    r"evaluate/(.+)-comet": r"score_with_comet/\1",
    r"evaluate/quantized/(.+)": r"evaluate_quantized/\1",
    r"evaluate/(.+)": r"evaluate_model/\1",
    r"export/checks": "check_release",
    r"export/export": "export_model",
    r"report/significance/(.+)": r"test_significance/\1",
    r"report/robustness": "probe_robustness",
    r"report/report": "write_report",
    r"study/vocab/(.+)": r"study_vocab/\1",
    r"study/files/(.+)": r"study_files/\1",
    r"study/summary": "study_summary",
    r"study/((?:gpt|bert).+)": r"study_language_model/\1",
    r"study/(translation/.+)": r"study_translation/\1",
    r"study/(.+)": r"study_fine_tuning/\1",
}
_FORMAT_1_SETTINGS = "config/settings"
_STATE_SUFFIX = ".state.json"
# Clocks of a cluster's nodes differ a little.
_CLOCK_SKEW_SECONDS = 0.5
_LATER = "made later"
_EXPORTED_FILES = ("metadata.json", "registry.json", "tokenizer*.json", "*.bin.gz", "*.spm.gz", "float/*")
# The card was the last file of an export to be written.
_CARD_SECONDS = 1


def upgrade_snapshot(snapshot: Tree) -> Tree:
    """Return a stored config of any format in today's terms."""
    resolved = {key: value for key, value in snapshot["resolved"].items() if key != "recipe"}
    for model in snapshot["continuation"]["models"].values() if resolved["format"] < 3 else ():
        # It was the default, and would now count as consent to send the key to any server.
        if model and model.get("api-key-env") == "OPENAI_API_KEY":
            del model["api-key-env"]
    return _without_mixing(snapshot | {"experiment": _OLD_DEFAULTS | snapshot["experiment"], "resolved": resolved})


def upgrade_preset(preset: Tree) -> Tree:
    """Return a run's stored preset of any format in today's terms."""
    return _without_mixing({"defaults": {"experiment": _OLD_DEFAULTS | {"related-epochs": 4}}} | preset)


def _without_mixing(tree: Any) -> Any:
    """Replace the keys by which other language pairs were mixed into a training. Such a run trains no parent."""
    if isinstance(tree, list):
        return list(map(_without_mixing, tree))
    if not isinstance(tree, dict):
        return tree
    kept = {key: _without_mixing(value) for key, value in tree.items() if not key.endswith(_MIXING_KEYS)}
    return kept | {"parent-max-sentences": 0} if "related-epochs" in tree else kept


def upgrade_checkpoint(state: Tree) -> Tree:
    """Return a training's state. One that began with other language pairs loses its place in the curriculum."""
    history = state.get("history") or {}
    if all(name != "transfer" for _, name in history.get("stages", ())):
        return state
    stages = [(update, "other pairs" if name == "transfer" else name) for update, name in history["stages"]]
    return state | {"stream": None, "history": history | {"stages": stages}}


def old_folder_hash(folder: Path) -> str:
    """Return the hash by which older formats knew a given model's folder. It counted the card, and users' files."""
    return digest([file_sha256(file) for file in sorted(folder.iterdir()) if file.is_file()])


def read_records(folder: Path, found_format: int) -> dict[str, Tree]:
    """Return a folder's records by their files. Format 1 had none, and its jobs' are by the jobs' names."""
    if found_format == 1:
        return _format_1_records(folder)
    top = folder / paths.RECORDS
    records = {str(file.relative_to(top).with_suffix("")): read_json(file) for file in top.rglob("*.json")}
    if found_format == 2:
        _upgrade_format_2(folder, records)
    return records


# Format 1.


def _format_1_jobs(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield the old and the new name of each job that has begun."""
    logs = folder / paths.LOGS
    settings = folder / _FORMAT_1_SETTINGS
    names = {str(file.relative_to(logs)).removesuffix(_STATE_SUFFIX) for file in logs.rglob(f"*{_STATE_SUFFIX}")}
    names |= {str(file.relative_to(settings).with_suffix("")) for file in settings.rglob("*.json")}
    for old in sorted(names):
        matches = (
            match.expand(new) for pattern, new in _FORMAT_1_JOBS.items() if (match := re.fullmatch(pattern, old))
        )
        if new := next(matches, None):
            yield old, new


def _format_1_records(folder: Path) -> dict[str, Tree]:
    """Return a record for each job. When jobs began is all that tells what a result was made from."""
    jobs = dict(_format_1_jobs(folder))
    states = {old: folder / paths.LOGS / f"{old}{_STATE_SUFFIX}" for old in jobs}
    starts = {old: read_json(file)["started"] for old, file in states.items() if file.exists()}
    last_starts: dict[str, float] = {}
    for old, start in starts.items():
        result = jobs[old].partition("#")[0]
        last_starts[result] = max(start, last_starts.get(result, 0))

    records = {}
    for old, new in jobs.items():
        result = new.partition("#")[0]
        start = starts.get(old, float("inf")) + _CLOCK_SKEW_SECONDS
        settings = folder / _FORMAT_1_SETTINGS / f"{old}.json"
        model = folder / paths.model(old.rpartition("/")[2])
        is_training = result.startswith(("train_", "finetune_")) and not model.exists()
        has_checkpoint = is_training and model.with_name(paths.CHECKPOINT_NAME).exists()
        is_finished = settings.exists() and not has_checkpoint
        records[new.replace("#", "/")] = {
            "result_name": result,
            "settings": read_json(settings) if is_finished else {},
            "inputs": {},
            "forced_count": 0,
            "provenance": {name: _LATER for name, began in last_starts.items() if began > start} | {result: result},
            "checkpoint_key": "",
            "is_finished": is_finished,
        }
    return records


def format_1_logs(folder: Path) -> dict[str, str]:
    """Return where a folder of format 1 has each job's log, by where it is today."""
    logs = {}
    for old, new in _format_1_jobs(folder):
        step, _, label = new.replace("#", "/").partition("/")
        logs[paths.log(step, label or step)] = f"{paths.LOGS}/{old}.log"
    return logs


def move_format_1_logs(folder: Path) -> None:
    for new, old in format_1_logs(folder).items():
        for source, target in zip(_files_of_log(folder, old), _files_of_log(folder, new), strict=True):
            if source.exists():
                os.renames(source, target)


def _files_of_log(folder: Path, log: str) -> list[Path]:
    """Return a job's log, its link that outlives the job, its state and its benchmark."""
    file = folder / log
    benchmark = folder / paths.BENCHMARKS / Path(log).relative_to(paths.LOGS).with_suffix(".tsv")
    return [file, file.with_name(f".{file.name}"), file.with_suffix(_STATE_SUFFIX), benchmark]


# Format 2.


def _directions(folder: Path) -> Iterator[tuple[Path, Path, str]]:
    """Yield the export, the fine-tuned student and the export's summary of each direction."""
    files = (paths.EXPORT, paths.model("student-finetuned"), paths.EXPORT_SUMMARY)
    for export, model, summary in (files, tuple(map(paths.in_reverse, files))):
        yield folder / export, folder / model, summary


def _upgrade_format_2(folder: Path, records: dict[str, Tree]) -> None:
    latest = read_json(folder / paths.CONFIG / read_json(folder / paths.FORMAT)["latest"])
    for record in records.values():
        if record["result_name"].partition("/")[0] in _STEPS_OF_RECIPE:
            record["settings"]["version"] = latest["resolved"].get("recipe", 1)
        if record["result_name"].partition("/")[0] == "make_shortlist":
            # It was made from links of pieces, which no step makes today.
            record["inputs"] = {}
    for export, model, summary in _directions(folder):
        if export.name in records:
            records.setdefault(summary, records[export.name] | {"fingerprint": ""})
        student = records.get(str(model.relative_to(folder)))
        if student and _has_earlier_export(folder, export, model):
            # Fine-tuning now chooses between the two, and all that follows describes its choice.
            for record in records.values():
                if student["result_name"] in record["provenance"]:
                    record["is_finished"] = False


def _has_earlier_export(folder: Path, export: Path, model: Path) -> bool:
    """Tell whether the export is from before a longer training, which was worse or has not ended."""
    exported = export / "float" / paths.MODEL_NAME
    records = [folder / paths.record(str(file.relative_to(folder))) for file in (export, model)]
    if not all(map(Path.exists, [exported, *records, folder / paths.OUTGROWN])):
        return False
    before, after = (read_json(record)["provenance"] for record in records)
    outgrown = read_json(folder / paths.OUTGROWN)
    if any(before.get(name) not in (known, *outgrown.get(known, ())) for name, known in after.items()):
        return False
    return not model.exists() or model.read_bytes() != exported.read_bytes()


def has_earlier_export(folder: Path) -> bool:
    return any(_has_earlier_export(folder, export, model) for export, model, _ in _directions(folder))


# Both formats.


def write_new_files(folder: Path) -> None:
    """Write the files that today's format has besides its records. It can be done again after an interruption."""
    for export, model, summary in _directions(folder):
        for each in (export, Path(paths.earlier_export(str(export)))):
            if (each / "metadata.json").exists():
                write_json(folder / paths.export_files(each.name), _own_files(each))
        if (export / "metadata.json").exists():
            write_json(folder / summary, {"hash": read_json(export / "metadata.json")["hash"]})
        if _has_earlier_export(folder, export, model):
            _copy(export / "float" / paths.MODEL_NAME, model.with_name(paths.MODEL_TO_BEAT_NAME))
    _unshare_from_bases(folder)


def _own_files(export: Path) -> dict[str, str]:
    """Return the hashes of the files that Bergamill wrote. A card that is newer than the others was edited."""
    files = [file for pattern in _EXPORTED_FILES for file in export.glob(pattern) if file.is_file()]
    card = export / "README.md"
    if card.exists() and card.stat().st_mtime <= max(file.stat().st_mtime for file in files) + _CARD_SECONDS:
        files.append(card)
    return {str(file.relative_to(export)): file_sha256(file) for file in files}


def _unshare_from_bases(folder: Path) -> None:
    """Give a variant its own copy of each file that is a hard link to its base's."""
    taken = folder / paths.TAKEN_JOBS
    bases = {Path(job["run"]) for job in read_json(taken).values()} if taken.exists() else set()
    for base in bases - {folder}:
        for file in list(folder.rglob("*")):
            theirs = base / file.relative_to(folder)
            if file.is_file() and file.stat().st_nlink > 1 and theirs.exists() and file.samefile(theirs):
                _copy(file, file)


def _copy(source: Path, target: Path) -> None:
    with atomic_path(target) as partial:
        shutil.copyfile(source, partial)
