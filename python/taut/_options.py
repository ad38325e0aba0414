"""Keywords as the library's options. The library checks them; this only spells them as text."""

import datetime
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

FilePath: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = tuple[tuple[str, object], ...]


class Options(TypedDict, total=False):
    """The command's options, with underscores. None and False leave the default in place."""

    loss: str | Sequence[str] | None
    quantile: float | None
    weights: str | None
    solver: Literal["exact", "gd"] | None
    coef: Sequence[float] | np.ndarray[Any, Any] | None

    se: str | None
    level: float | None
    diagnostics: bool

    time: str | None
    group: str | None
    random: bool
    last: bool
    test: float | str | datetime.timedelta | None
    test_from: float | str | datetime.date | np.datetime64 | None
    test_file: Any
    gap: float | datetime.timedelta | None
    folds: int | Literal["loo"] | None
    seed: int | None

    curve: bool
    by: str | None
    metric: Literal["rmse", "mae", "check"] | None
    refit: bool

    charts: bool
    save: FilePath | None
    report: FilePath | None
    plots: FilePath | None
    output: FilePath | None
    interval: bool
    keep: str | Sequence[str] | None
    verbatim: bool

    where: str | None
    delimiter: str | None
    decimal: str | None
    na: str | float | Sequence[str | float] | None
    date_format: str | None
    encoding: str | None
    skip: int | None
    no_header: bool

    threads: int | None


READING_OPTIONS = ("delimiter", "decimal", "na", "date_format", "encoding", "skip", "no_header")
SPLIT_OPTIONS = (
    *("time", "group", "random", "last"),
    *("test", "test_from", "test_file", "gap", "folds"),
)


def encode_path(path: FilePath) -> bytes:
    """A path as the system takes it, with ~ expanded."""
    return os.fsencode(os.path.expanduser(path))  # noqa: PTH111


def is_given(value: object) -> bool:
    """Whether an option's value differs from leaving the option out."""
    return value is not None and value is not False and value is not np.False_


def _spell(name: str, value: object) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta | np.timedelta64):
        days = np.timedelta64(value) / np.timedelta64(1, "D")
        return f"{days:.17g}d" if name == "test" else f"{days:.17g}"
    return str(value)


def _settings(name: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, str):
        yield name, value
    elif value is True or value is np.True_:
        yield name, None
    elif not np.iterable(value):
        yield name, _spell(name, value)
    elif name == "na":
        yield from ((name, str(token)) for token in value)
    else:
        yield name, ",".join(map(str, value))


def settings_of(options: Mapping[str, object]) -> Settings:
    """Pairs of a name and a value, for taut_options_set."""
    settings: list[tuple[str, object]] = []
    for name, value in options.items():
        if is_given(value):
            settings += _settings(name, value)
    return tuple(settings)
