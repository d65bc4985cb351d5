"""Write a first config."""

import json
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from bergamill.config.datasets import LANG, Dataset, Places
from bergamill.config.local_files import local_files
from bergamill.config.settings import Languages

_EXAMPLES = [
    "file_corpus.tsv            # TSV, CSV, TMX, XLIFF, gettext, JSON Lines or Parquet, maybe compressed",
    "# - file_books.[LANG].txt    # or a file for each language, line for line",
    "# - opus_Tatoeba/v2023-04-12  # `bergamill init SRC TRG --find` lists public corpora",
]


def own_datasets(paths: list[Path], pair: Languages) -> list[str]:
    """Two files whose names differ only in the language become one dataset."""
    names, keys = [str(path.absolute()) for path in paths], []
    for name in names:
        codes = re.finditer(rf"(?<![^\W_])({pair.src}|{pair.trg})(?![^\W_])", name)
        patterns = (name[: code.start()] + LANG + name[code.end() :] for code in codes)
        shared = (each for each in patterns if all(each.replace(LANG, code) in names for _, code in pair))
        keys.append(f"file_{next(shared, name)}")
        local_files(Dataset("file", keys[-1].removeprefix("file_")), (pair.src, pair.trg), Places(Path.cwd(), {}))
    return list(dict.fromkeys(keys))


def _scalar(text: str) -> str:
    # Other YAML readers take a bare `no` for false.
    is_plain = re.fullmatch(r"\w[\w./=\[\]-]*", text) and text not in ("no", "on", "off", "yes")
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _list(items: list[str], comments: list[str]) -> str:
    lines = [*(f"- {item}" for item in items), *comments]
    return "".join(f"\n    {line}" for line in lines) or " []"


def config_text(pair: Languages, preset: str, lists: dict[str, list[str]]) -> str:
    keys = {role: list(map(_scalar, found)) for role, found in lists.items()}
    return Template(files(__package__).joinpath("config_template.yml").read_text()).substitute(
        src=_scalar(pair.src),
        trg=_scalar(pair.trg),
        preset=preset,
        train=_list(keys["train"], []) if keys["train"] else _list(_EXAMPLES[:1], _EXAMPLES[1:]),
        devtest=_list(keys["devtest"], []),
        test=_list(keys["test"], [f"# - {key}" for key in keys["other-tests"]]),
    )
