"""Archives and Parquet files, made in memory."""

import io
import tarfile
import tempfile
import zipfile
from pathlib import Path

import duckdb


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members):
    with io.BytesIO() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return file.getvalue()


def tarred(members):
    with io.BytesIO() as file:
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(_bytes(content))
                archive.addfile(info, io.BytesIO(_bytes(content)))
        return file.getvalue()


def parquet(pairs, columns="en, de"):
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect() as database:
        database.execute("CREATE TABLE pairs (en VARCHAR, de VARCHAR)")
        database.executemany("INSERT INTO pairs VALUES (?, ?)", pairs)
        database.sql(f"SELECT {columns} FROM pairs").write_parquet(f"{scratch}/pairs")
        return Path(scratch, "pairs").read_bytes()
