"""Folders and object stores, by path or URI."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

from pyarrow import fs

_T = TypeVar("_T")

# In seconds, between tries: about two minutes in all.
PAUSES = (0.5, 1, 2, 4, 8, 16, 32, 60)
# Any other fault of a store may pass.
_LASTING = re.compile(
    r"ACCESS_DENIED|NO_SUCH_|INVALID_OBJECT_STATE|PERMISSION_DENIED|HTTP status 40[0134]"
)


@dataclass(frozen=True)
class Folder:
    store: fs.FileSystem
    root: str
    scheme: str  # empty for a plain path

    @staticmethod
    def at(location: str) -> Folder:
        if "://" not in location:
            return Folder(fs.LocalFileSystem(), os.path.abspath(location), "")
        scheme, _, rest = location.partition("://")
        path, options = re.fullmatch(r"(.*?)(\?\w+=[^?]*)?", rest, re.S).groups("")  # type: ignore[union-attr]
        # A name may be typed as it is, or escaped.
        escaped = quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", path), safe="/%:@")
        store, root = fs.FileSystem.from_uri(f"{scheme}://{escaped}{options}")
        return Folder(store, root.rstrip("/") or root, f"{scheme}://")

    @property
    def is_local(self) -> bool:
        return isinstance(self.store, fs.LocalFileSystem)

    def is_lasting(self, error: OSError) -> bool:
        is_plain = isinstance(error, FileNotFoundError | PermissionError)
        return self.is_local or is_plain or bool(_LASTING.search(str(error)))

    def patiently(self, action: Callable[[], _T]) -> _T:
        """Tries again after an error that may pass, such as a 503."""
        for pause in PAUSES:
            try:
                return action()
            except OSError as error:
                if self.is_lasting(error):
                    raise
            time.sleep(pause)
        return action()

    def exists(self) -> bool:
        found = self.patiently(lambda: self.store.get_file_info(self.root))
        return bool(found.type != fs.FileType.NotFound)

    def entries(self, *, recursive: bool = False) -> list[fs.FileInfo]:
        selector = fs.FileSelector(self.root, allow_not_found=True, recursive=recursive)
        return list(self.patiently(lambda: self.store.get_file_info(selector)))

    def read(self, name: str) -> bytes:
        def attempt() -> bytes:
            with self.store.open_input_file(f"{self.root}/{name}") as file:
                return bytes(file.read())

        return self.patiently(attempt)

    def write(self, name: str, contents: bytes) -> None:
        """The file appears whole or not at all. In an object store, any file does."""
        path = f"{self.root}/{name}"
        partial = f"{self.root}/.mtcnn-partial-{name}" if self.is_local else path

        def attempt() -> None:
            with self.store.open_output_stream(partial, compression=None) as file:
                file.write(contents)

        if self.is_local:
            self.store.create_dir(self.root)
        self.patiently(attempt)
        if partial != path:
            self.store.move(partial, path)

    def delete(self, name: str) -> None:
        self.patiently(lambda: self.store.delete_file(f"{self.root}/{name}"))
