"""Detection as a Ray Data stage, for batches that outgrow one machine.

from mtcnn_native import ray
ray.run("s3://bucket/photos", "s3://bucket/faces", address="auto")
"""

from __future__ import annotations

import json
import os
import zlib
from collections import Counter
from typing import Any, Literal

try:
    import pyarrow as pa
    import ray
except ImportError as error:
    raise ImportError("this module needs Ray: pip install 'mtcnn-native[ray]'") from error

from . import _native
from ._detector import MTCNN
from ._parts import BUILT_IN, Parts, as_table, identity_of, name_fields
from ._stores import Folder

__all__ = ["detect", "run"]

Location = str | os.PathLike[str]

# A task is the unit of retry, and becomes one output file.
_MOST_PHOTOS_PER_TASK = 2000
_FEWEST_PHOTOS_PER_TASK = 16
# Enough for a cluster that has yet to grow.
_WANTED_TASKS = 4096
# A photo in whose hands so many workers have died gets an error row.
_MOST_DEATHS = 2
# A task whose workers keep dying for some other reason ends the job. Ray would go on for ever.
_MOST_RETRIES = 100


def detect(
    source: Location, *, address: str | None = None, workers: int | None = None, **options: Any
) -> ray.data.Dataset:
    """A lazy dataset with a row for each photo under a folder or an object-store URI.

    A row has the fields of `mtcnn detect`'s record, null where the record has none. Without
    `address`, a local Ray is started. The pool of workers grows with the cluster, up to `workers`.
    `options` are `MTCNN`'s.
    """
    detector = _detector(options)
    folder = Folder.at(os.fspath(source))
    return _stage(folder, _list_photos(folder), detector, address, workers, as_text=False)


def run(
    source: Location,
    output: Location,
    *,
    format: Literal["parquet", "jsonl"] = "parquet",
    address: str | None = None,
    workers: int | None = None,
    resume: bool = False,
    **options: Any,
) -> None:
    """Writes `detect`'s rows into an empty folder or URI, as Parquet or JSON Lines files.

    A job that did not end goes on from its output when it is run again. `resume` also adds to a
    finished output the photos that have no row in it.
    """
    if format not in ("parquet", "jsonl"):
        raise ValueError(f'format must be "parquet" or "jsonl", not {format!r}')
    detector = _detector(options)
    folder = Folder.at(os.fspath(source))
    paths = _list_photos(folder)
    parts = Parts(Folder.at(os.fspath(output)), format)
    done = parts.begin(_settings(folder, detector, format), resume)
    paths = [path for path in paths if identity_of(folder.scheme + path) not in done]
    if paths:
        _stage(folder, paths, detector, address, workers, as_text=True).write_datasink(parts)
    parts.end()


def _detector(options: dict[str, Any]) -> MTCNN:
    return MTCNN(**{"threads": 1} | options)


def _settings(source: Folder, detector: MTCNN, format: str) -> dict[str, Any]:
    """All that the rows depend on. A run may go on with a later release's built-in model."""
    options = {name: value for name, value in vars(detector._options).items() if value is not None}
    options.pop("threads", None)
    weights = detector._weights
    is_built_in = weights is None or list(weights) == _native.Model(None).files()
    model = BUILT_IN if is_built_in else f"{zlib.crc32(b''.join(weights or ())):08x}"
    where = source.scheme + source.root
    return {"source": where, "format": format, "model": model, "any_rotation": False} | options


def _list_photos(source: Folder) -> list[str]:
    """A plain folder is walked as the command does it."""
    where = source.scheme + source.root
    if not source.exists():
        raise FileNotFoundError(f"{where}: no such folder")
    if source.scheme:
        paths = sorted(entry.path for entry in source.entries(recursive=True) if entry.is_file)
    else:
        paths = _native.find_photos(source.root)
    if not paths:
        raise FileNotFoundError(f"{where}: it holds no photos")
    return paths


def _stage(
    source: Folder,
    paths: list[str],
    detector: MTCNN,
    address: str | None,
    workers: int | None,
    *,
    as_text: bool,
) -> ray.data.Dataset:
    if not ray.is_initialized():
        ray.init(address=address or "local", **({} if address else {"include_dashboard": False}))
    per_task = min(max(len(paths) // _WANTED_TASKS, _FEWEST_PHOTOS_PER_TASK), _MOST_PHOTOS_PER_TASK)
    # Bytes, because a local name need not be Unicode.
    blocks = [
        pa.table({"path": pa.array(map(os.fsencode, paths[i : i + per_task]), pa.large_binary())})
        for i in range(0, len(paths), per_task)
    ]
    attempts = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_Attempts).remote()
    return ray.data.from_arrow(blocks).map_batches(
        _Worker,
        fn_constructor_args=(detector, source, attempts, as_text),
        batch_format="pyarrow",
        batch_size=None,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
        num_cpus=detector._options.threads or 1,
    )


class _Attempts:
    """Counts the work that was begun and never ended. It outlives the workers."""

    def __init__(self) -> None:
        self.unended: Counter[tuple[str, str]] = Counter()

    def begin(self, work: tuple[str, str]) -> int:
        self.unended[work] += 1
        return self.unended[work] - 1

    def end(self, work: tuple[str, str]) -> None:
        del self.unended[work]


class _Worker:
    def __init__(self, detector: MTCNN, source: Folder, attempts: Any, as_text: bool) -> None:
        self.detector = detector._detector({})
        self.source = source
        self.attempts = attempts
        self.as_text = as_text

    def __call__(self, names: pa.Table) -> pa.Table:
        paths = [os.fsdecode(path) for path in names["path"].to_pylist()]
        task = ("task", paths[0])
        retries = ray.get(self.attempts.begin.remote(task))
        if retries > _MOST_RETRIES:
            raise RuntimeError(f"{retries} workers died on the photos from {paths[0]}")
        # Only a task that has lost a worker pays for reporting each photo.
        records = map(self._watched_record if retries else self._record, paths)
        lines = [record for record in records if record is not None]
        self.attempts.end.remote(task)
        return pa.table({"line": pa.array(lines, pa.string())}) if self.as_text else as_table(lines)

    def _watched_record(self, path: str) -> str | None:
        if ray.get(self.attempts.begin.remote(("photo", path))) >= _MOST_DEATHS:
            return self._error(path, "internal", "each worker that tried this photo died")
        record = self._record(path)
        ray.get(self.attempts.end.remote(("photo", path)))
        return record

    def _record(self, path: str) -> str | None:
        if not self.source.scheme:
            return self.detector.record(path, None)
        try:
            contents = self.source.patiently(lambda: self._read(path))
        except OSError as error:
            # A row would make the fault last. Ending the job leaves the photo for the next run.
            if not self.source.is_lasting(error):
                raise
            kind = "not_found" if isinstance(error, FileNotFoundError) else "io"
            return self._error(path, kind, str(error))
        return (
            None if contents is None else self.detector.record(self.source.scheme + path, contents)
        )

    def _read(self, path: str) -> bytes | None:
        """None for a file that is plainly no photo."""
        with self.source.store.open_input_file(path) as file:
            head = file.read(512)
            return None if _native.is_skipped(path, head) else bytes(head + file.read())

    def _error(self, path: str, kind: str, message: str) -> str:
        error = {"kind": kind, "message": message}
        record = {**name_fields(self.source.scheme + path), "error": error}
        return json.dumps(record, separators=(",", ":"), ensure_ascii=False)
