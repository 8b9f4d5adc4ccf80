"""The files of a Ray job's output: written once each, and read back to resume."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
from pyarrow import parquet
from ray.data import Datasink

from ._faces import KEYPOINTS
from ._stores import Folder

# It is there only while the job is unfinished. Readers of Parquet pass over such a name.
UNFINISHED = "_mtcnn_unfinished"
BUILT_IN = "built-in"
# Release 0.1 stored its built-in model as this checksum.
_FIRST_BUILT_IN = "b7021ba0"

_NUMBERS = pa.list_(pa.float64())
_FACE = pa.struct(
    {
        "box": _NUMBERS,
        "confidence": pa.float64(),
        "keypoints": pa.struct(dict.fromkeys(KEYPOINTS, _NUMBERS)),
        "rotation": pa.int32(),
    }
)
SCHEMA = pa.schema(
    {
        "file": pa.string(),
        "file_hex": pa.string(),
        "width": pa.int64(),
        "height": pa.int64(),
        "faces": pa.list_(_FACE),
        "warnings": pa.list_(pa.string()),
        "error": pa.struct({"kind": pa.string(), "message": pa.string()}),
    }
)


class Parts(Datasink):  # type: ignore[misc]
    """Ray's own sinks would reformat the records, and cut a path short at `#`."""

    def __init__(self, folder: Folder, format: str) -> None:
        self.folder = folder
        self.format = format

    def write(self, blocks: Iterable[pa.Table], ctx: Any) -> None:
        for block in filter(len, blocks):
            lines = block["line"].to_pylist()
            # Named after its first photo, so that a task that runs again replaces its own file.
            digest = hashlib.sha256(_identity(json.loads(lines[0])).encode()).hexdigest()
            self.folder.write(f"{digest[:24]}.{self.format}", self._contents(lines))

    def _contents(self, lines: list[str]) -> bytes:
        if self.format == "jsonl":
            return "".join(f"{line}\n" for line in lines).encode()
        buffer = pa.BufferOutputStream()
        parquet.write_table(as_table(lines), buffer)
        return bytes(buffer.getvalue())

    def begin(self, settings: dict[str, Any], resume: bool) -> set[str]:
        """Returns the photos that have a row already."""
        names = [entry.base_name for entry in self.folder.entries()]
        names = [name for name in names if not name.startswith(".mtcnn-partial-")]
        where = self.folder.scheme + self.folder.root
        if UNFINISHED in names:
            before = json.loads(self.folder.read(UNFINISHED))
            if before["model"] == _FIRST_BUILT_IN:
                before["model"] = BUILT_IN
            if before != settings:
                raise FileExistsError(f"{where} was begun with other settings: {before}")
        elif names and not resume:
            raise FileExistsError(f"{where} is not empty: give resume=True to add to it")
        done: set[str] = set()
        for name in names:
            if not name.startswith(("_", ".")):
                done.update(map(_identity, self._rows(name, where)))
        self.folder.write(UNFINISHED, json.dumps(settings).encode())
        return done

    def end(self) -> None:
        self.folder.delete(UNFINISHED)

    def _rows(self, name: str, where: str) -> list[dict[str, Any]]:
        if not name.endswith(f".{self.format}"):
            raise FileExistsError(f"{where} holds {name}, which is not {self.format}")
        contents = self.folder.read(name)
        try:
            if self.format == "jsonl":
                return [json.loads(line) for line in contents.splitlines()]
            table = parquet.read_table(pa.BufferReader(contents), columns=["file", "file_hex"])
        except ValueError as error:
            raise ValueError(f"{where}/{name} is damaged; delete it to go on: {error}") from error
        return list(table.to_pylist())


def as_table(lines: list[str]) -> pa.Table:
    return pa.Table.from_pylist([json.loads(line) for line in lines], SCHEMA)


def name_fields(name: str) -> dict[str, str]:
    """As in a record: a name that is not Unicode has its bytes too."""
    exact = name.encode(errors="surrogateescape")
    shown = exact.decode(errors="replace")
    return {"file": name} if shown == name else {"file": shown, "file_hex": exact.hex()}


def identity_of(name: str) -> str:
    return _identity(name_fields(name))


def _identity(row: dict[str, Any]) -> str:
    return str(row.get("file_hex") or row["file"])
