"""What the jobs share: opening their tables, and the keywords that name other tables and files."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from . import _core, _dask
from ._errors import Error, warn_of
from ._options import OPTIONS, Settings, check_keyword, encode_path, is_given, settings_of
from ._outputs import Outputs
from ._result import Result
from ._tables import is_dask, is_path, open_table, with_weights

_Kind = TypeVar("_Kind", bound=Result)

_OUTPUTS = [word for word, option in OPTIONS.items() if option.type == "output"]
_INPUTS = [word for word, option in OPTIONS.items() if option.type == "input"]
_OWN_KEYWORDS = frozenset({*_OUTPUTS, *_INPUTS})


def _identity(path: bytes) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _files_of(table: Any) -> set[object]:
    """What identifies each file of a path, a folder or a pattern, or else the table itself."""
    if not is_path(table):
        return {id(table)}
    paths = bytes(_core.source_files(encode_path(table))).split(b"\0")
    return {identity for identity in map(_identity, paths) if identity}


class Call(Outputs):
    """One job's keywords, as the library's settings and the files that a `with` block commits."""

    def __init__(self, job: str, options: Mapping[str, Any]) -> None:
        super().__init__()
        self.given = {name: value for name, value in options.items() if is_given(value)}
        for name, value in self.given.items():
            check_keyword(job, name, value)
        if not isinstance(self.given.get("where", ""), str):
            raise Error('where needs text such as "Sales > 0"', "or filter the table itself")
        plain = {name: value for name, value in self.given.items() if name not in _OWN_KEYWORDS}
        self._row_weights = (
            None if isinstance(plain.get("weights", ""), str) else plain.pop("weights")
        )
        if self._row_weights is not None and "test_file" in self.given:
            raise Error(
                "with test_file, weights needs the name of a column",
                "add the weights to both tables",
            )
        if "report" in self.given or "plots" in self.given:
            plain["charts"] = True
        if "save" in self.given:
            plain["will_save"] = True
        self.plain: Settings = settings_of(plain)
        self._reads_a_file = any(is_path(self.given.get(name)) for name in _INPUTS)

    def open(self, data: Any) -> "_core.SourceHandle":
        """Opens the job's table."""
        if "test_file" in self.given and _files_of(data) & _files_of(self.given["test_file"]):
            raise Error(
                "test_file is the data itself, or a part of it, so test rows would be fitted",
                "leave test_file out to hold some rows back; fit gives the training error",
            )
        if self._row_weights is not None:
            data, name = with_weights(data, self._row_weights)
            self.plain += (("weights", name),)
        return self._open(data)

    def _open(self, data: Any) -> "_core.SourceHandle":
        if is_path(data):
            self._keep_from_overwriting(data)
            self._reads_a_file = True
        elif not self._reads_a_file:
            self._refuse_reading_options()
        if is_dask(data):
            return _core.open_cluster(_dask.Host(data, self.given.get("threads")))
        return open_table(data, self.plain)

    def settings(self) -> Settings:
        """The settings for the job itself."""
        settings = self.plain
        for name in self.given.keys() & _INPUTS:
            settings += ((name, self._open(self.given[name])),)
        # Begun before the job, so that a mistyped path does not waste it.
        for name in ("save", "report", "output"):
            if name in self.given:
                self.begin(name, self.given[name])
        if "output" in self.given:
            settings += (("output", self.files["output"]),)
        return settings

    def finish(self, result: _Kind) -> _Kind:
        """Warns of the result's notes, and fills the files that keywords asked for."""
        warn_of(_core.result_notes(result._handle))
        if "save" in self.given:
            _core.file_write(self.files["save"], getattr(result, "model", result)._json())
        if "report" in self.given:
            _core.file_write(self.files["report"], result._render(_core.TAUT_HTML))
        if "plots" in self.given:
            self.write_plots(self.given["plots"], result._charts)
        return result

    def _keep_from_overwriting(self, path: Any) -> None:
        for name in self.given.keys() & _OUTPUTS:
            if _identity(encode_path(self.given[name])) in _files_of(path):
                raise Error(f"{name} would overwrite the input {path}", "choose another path")

    def _refuse_reading_options(self) -> None:
        for name in (name for name in self.given if OPTIONS[name].for_files):
            raise Error(
                f"{name} says how to read a file, but this table is in memory",
                "make the change in the table itself, or pass the file's path",
            )
