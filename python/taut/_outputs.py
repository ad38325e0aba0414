"""Files that change together, or not at all."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from . import _core
from ._errors import Error
from ._options import FilePath, encode_path


class Outputs:
    """A `with` block whose files are committed if it ends well, and otherwise discarded."""

    def __init__(self) -> None:
        self.files: dict[str, _core.FileHandle] = {}
        self._places: set[bytes] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None and self.files:
                _core.files_commit(*self.files.values())
        finally:
            self.files.clear()

    def begin(self, name: str, path: FilePath) -> None:
        """Adds a file, under the name of the option that it is for, or of its chart."""
        encoded = encode_path(path)
        _core.check_path(name, encoded)
        place = os.path.realpath(encoded)
        if place in self._places:
            raise Error(f"{path} is named for two outputs", "write to another file")
        self._places.add(place)
        self.files[name] = _core.file_begin(encoded)

    def write(self, name: str, path: FilePath, contents: bytes) -> None:
        """Begins a file, and gives it its contents."""
        self.begin(name, path)
        _core.file_write(self.files[name], contents)

    def write_plots(self, folder: FilePath, charts: Mapping[str, bytes]) -> None:
        """Gives each chart an SVG file in `folder`."""
        if not charts:
            raise Error("this result has no charts", "run the job with charts=True")
        Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
        for name, svg in charts.items():
            self.write(f"{name}.svg", Path(folder, f"{name}.svg"), svg)
