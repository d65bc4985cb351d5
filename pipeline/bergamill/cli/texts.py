"""The commands that write text to stdout: `init`, `preview` and `translate`."""

import json
import sys
from collections import Counter
from importlib.resources import files
from pathlib import Path
from string import Template

from bergamill.config.datasets import Dataset, Places
from bergamill.config.loading import local_files
from bergamill.config.schema import language_code
from bergamill.config.settings import ImportSettings, Languages
from bergamill.errors import UserError


def _pair(src: str, trg: str) -> Languages:
    try:
        pair = Languages(src=language_code(src), trg=language_code(trg))
    except ValueError as error:
        raise UserError(str(error)) from error
    if pair.src == pair.trg:
        raise UserError(f"The source and the target are both {pair.src}. Name two languages.")
    return pair


def init(*, src: str, trg: str) -> int:
    pair = _pair(src, trg)
    # Other YAML readers take a bare `no` for false.
    codes = {side: json.dumps(code) if code in ("no", "on", "off", "yes") else code for side, code in pair}
    print(Template(files(__package__).joinpath("config_template.yml").read_text()).substitute(codes), end="")
    return 0


def preview(*, dataset: str, src: str, trg: str) -> int:
    from bergamill.data.importing import import_rows

    pair, places = _pair(src, trg), Places(Path.cwd(), {})
    try:
        parsed = Dataset.parse(f"file_{dataset}" if Path(dataset).is_file() else dataset)
    except ValueError as error:
        raise UserError(str(error)) from error
    local_files(parsed, (pair.src, pair.trg), places)
    settings = ImportSettings(key=parsed.key, pair=pair, languages=(pair.src, pair.trg))
    for row in import_rows(settings, places, Counter()):
        print(*row, sep="\t")
    return 0


def translate(*, export_dir: Path, shortlist: bool) -> int:
    from bergamill.bergamot.engine import Engine

    engine = Engine.from_export(export_dir, shortlist)
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            text = line.decode("utf-8-sig")
        except UnicodeError as error:
            raise UserError(f"Line {number} of the input is not UTF-8. Convert it, with iconv for example.") from error
        print(engine.translate(text), flush=True)
    return 0
