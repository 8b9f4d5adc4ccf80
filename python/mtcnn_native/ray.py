"""Detection as a Ray Data stage, for batches that outgrow one machine.

from mtcnn_native import ray
ray.run("s3://bucket/photos", "s3://bucket/faces", address="auto")
"""

from __future__ import annotations

import json
import os
from typing import Any, Literal

try:
    import pyarrow as pa
    import ray
    from pyarrow import fs
    from ray.data.datasource import BlockBasedFileDatasink
except ImportError as error:
    raise ImportError("this module needs Ray: pip install 'mtcnn-native[ray]'") from error

from . import _native
from ._detector import KEYPOINTS, MTCNN

__all__ = ["detect", "run"]

Location = str | os.PathLike[str]

# A task is the unit of retry, and becomes one output file.
_MOST_PHOTOS_PER_TASK = 2000
_TASKS_PER_WORKER = 8

_NUMBERS = pa.list_(pa.float64())
_FACE = pa.struct(
    {
        "box": _NUMBERS,
        "confidence": pa.float64(),
        "keypoints": pa.struct(dict.fromkeys(KEYPOINTS, _NUMBERS)),
        "rotation": pa.int32(),
    }
)
_SCHEMA = pa.schema(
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


def detect(
    source: Location, *, address: str | None = None, workers: int | None = None, **options: Any
) -> ray.data.Dataset:
    """A lazy dataset with a row for each photo under a folder or an object-store URI.

    A row has the fields of `mtcnn detect`'s record, null where the record has none. Without
    `address`, a local Ray is started. `workers` is by default one for each CPU of the cluster.
    `options` are `MTCNN`'s.
    """
    return _stage(os.fspath(source), address, workers, options, as_text=False)


def run(
    source: Location,
    output: Location,
    *,
    format: Literal["parquet", "jsonl"] = "parquet",
    address: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> None:
    """Writes `detect`'s rows into an empty folder or URI, as Parquet or JSON Lines files."""
    if format not in ("parquet", "jsonl"):
        raise ValueError(f'format must be "parquet" or "jsonl", not {format!r}')
    output = os.fspath(output)
    output = output if "://" in output else os.path.abspath(output)
    store, root = _open_store(output)
    if store.get_file_info(fs.FileSelector(root, allow_not_found=True)):
        raise FileExistsError(f"{output} is not empty, and a second run would double its rows")
    rows = _stage(os.fspath(source), address, workers, options, as_text=format == "jsonl")
    if format == "parquet":
        rows.write_parquet(root, filesystem=store)
    else:
        rows.write_datasink(_JsonLinesSink(root, filesystem=store, file_format="jsonl"))


def _open_store(location: str) -> tuple[fs.FileSystem, str]:
    if "://" not in location:
        return fs.LocalFileSystem(), location
    store, root = fs.FileSystem.from_uri(location)
    return store, root


def _list_photos(source: str) -> tuple[fs.FileSystem | None, list[str]]:
    """A plain folder is walked and read as the command does it, so it needs no store."""
    store, root = _open_store(source)
    if store.get_file_info(root).type == fs.FileType.NotFound:
        raise FileNotFoundError(f"{source}: no such folder")
    if "://" not in source:
        return None, _native.find_photos(os.path.abspath(source))
    entries = store.get_file_info(fs.FileSelector(root, recursive=True))
    return store, sorted(entry.path for entry in entries if entry.is_file)


def _stage(
    source: str, address: str | None, workers: int | None, options: dict[str, Any], *, as_text: bool
) -> ray.data.Dataset:
    options.setdefault("threads", 1)
    detector = MTCNN(**options)
    store, paths = _list_photos(source)
    if not paths:
        raise FileNotFoundError(f"{source}: it holds no photos")
    if not ray.is_initialized():
        ray.init(address=address or "local", **({} if address else {"include_dashboard": False}))
    threads = detector._options.threads or 1
    workers = workers or max(int(ray.cluster_resources().get("CPU", 1)) // threads, 1)
    per_task = min(-(-len(paths) // (workers * _TASKS_PER_WORKER)), _MOST_PHOTOS_PER_TASK)
    # Bytes, because a local name need not be Unicode.
    names = pa.table({"path": pa.array(map(os.fsencode, paths), pa.large_binary())})
    blocks = [
        names.take(list(range(i, min(i + per_task, len(paths)))))
        for i in range(0, len(paths), per_task)
    ]
    scheme = source.partition("://")[0] + "://" if store else ""
    return ray.data.from_arrow(blocks).map_batches(
        _Worker,
        fn_constructor_args=(detector, store, scheme, as_text),
        batch_format="pyarrow",
        batch_size=None,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
        num_cpus=threads,
    )


class _Worker:
    def __init__(
        self, detector: MTCNN, store: fs.FileSystem | None, scheme: str, as_text: bool
    ) -> None:
        self.detector = detector._detector({})
        self.store = store
        self.scheme = scheme
        self.as_text = as_text

    def __call__(self, names: pa.Table) -> pa.Table:
        records = (self._record(os.fsdecode(path)) for path in names["path"].to_pylist())
        lines = [record for record in records if record is not None]
        if self.as_text:
            return pa.table({"line": pa.array(lines, pa.string())})
        return pa.Table.from_pylist([json.loads(line) for line in lines], _SCHEMA)

    def _record(self, path: str) -> str | None:
        if self.store is None:
            return self.detector.record(path, None)
        name = self.scheme + path
        try:
            with self.store.open_input_file(path) as file:
                head = file.read(512)
                if _native.is_skipped(path, head):
                    return None
                contents = head + file.read()
        except OSError as error:
            kind = "not_found" if isinstance(error, FileNotFoundError) else "io"
            return json.dumps({"file": name, "error": {"kind": kind, "message": str(error)}})
        return self.detector.record(name, contents)


class _JsonLinesSink(BlockBasedFileDatasink):  # type: ignore[misc]
    """Writes the records as they are. Ray's own writer would add nulls and reformat numbers."""

    def write_block_to_file(self, block: Any, file: pa.NativeFile) -> None:
        file.write("".join(f"{line}\n" for line in block.to_arrow()["line"].to_pylist()).encode())
