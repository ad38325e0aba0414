"""Keywords, from the library's table of options. That checks the values that this spells."""

import datetime
import difflib
import inspect
import os
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._errors import Error
from ._spelling import keyword_of

FilePath: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = tuple[tuple[str, object], ...]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ANNOTATIONS = {
    "flag": "bool",
    "switch": "bool | str",
    "text": "str | None",
    "list": "str | Sequence[str | float] | NDArray[Any] | None",
    "count": "int | str | None",
    "time": "float | str | date | timedelta | datetime64 | None",
    "repeated": "str | float | Sequence[str | float] | None",
    "share": "float | None",
    "amount": "float | timedelta | None",
    "amount or word": "float | str | None",
    "seed": "int | None",
    "threads": "int | None",
    "input": "Any",
    "output": "str | PathLike[str] | None",
}


class Option(NamedTuple):
    """A row of the library's table, as Python has it."""

    name: str  # as the command spells it
    keyword: str
    type: str
    annotation: str
    help: str
    jobs: tuple[str, ...]
    for_files: bool  # it says how to read a file


def _option(name: str, kind: str, text: str, group: str, _choices: str, jobs: list[str]) -> Option:
    for_files = group == "Reading" and name != "where"
    if "fit" in jobs and not for_files and name != "weights":
        jobs.append("fit_arrays")
    if "predict" in jobs and name not in ("quantity", "interval", "level"):
        jobs += ["residuals", "leverage"]
    annotation = _ANNOTATIONS[kind]
    if name == "hypothesis":
        annotation = "str | Sequence[str] | None"
    if name == "weights":
        annotation, text = "Any", f"{text}, or by an array with a number for each row"
    text = re.sub(r"--([a-z-]+)", lambda found: keyword_of(found[1]), text)
    text = textwrap.fill(text, 88, initial_indent=" " * 4, subsequent_indent=" " * 4)
    return Option(name, keyword_of(name), kind, annotation, text, tuple(jobs), for_files)


OPTIONS = {option.keyword: option for option in (_option(*row) for row in _core.options())}


def takes_options(job: _Function) -> _Function:
    """Shows the options of the job of this name in its signature and its docstring."""
    options = [option for option in OPTIONS.values() if job.__name__ in option.jobs]
    signature = inspect.signature(job)
    *parameters, _ = signature.parameters.values()
    parameters += (
        inspect.Parameter(
            option.keyword,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if option.type in ("flag", "switch") else None,
            annotation=option.annotation,
        )
        for option in options
    )
    vars(job)["__signature__"] = signature.replace(parameters=parameters)
    entries = (f"{option.keyword} : {option.annotation}\n{option.help}" for option in options)
    heading = "\n\nOther Parameters\n----------------\n"
    job.__doc__ = inspect.cleandoc(job.__doc__ or "") + heading + "\n".join(entries)
    return job


def encode_path(path: FilePath) -> bytes:
    """A path as the system takes it, with ~ expanded."""
    return os.fsencode(os.path.expanduser(path))  # noqa: PTH111


def is_given(value: object) -> bool:
    """Whether an option's value differs from leaving the option out."""
    return value is not None and value is not False and value is not np.False_


# What statsmodels, pyfixest and scikit-learn call them.
_OUR_KEYWORDS = {
    "cov_type": "se",
    "vcov": "se",
    "cluster": 'se="cluster:COLUMN"',
    "l1_ratio": "alpha",
    "sample_weight": "weights",
    "subset": "where",
    "cv": "folds",
    "test_size": "test",
    "random_state": "seed",
    "n_jobs": "threads",
}


def check_keyword(job: str, word: str, value: object) -> None:
    """Refuses a keyword that the job lacks, and a flag that is given anything but True."""
    option = OPTIONS.get(word)
    if option is None:
        meant = _OUR_KEYWORDS.get(word) or "".join(difflib.get_close_matches(word, OPTIONS, 1, 0.8))
        hint = f"did you mean {meant}?" if meant else f"help() on {job} lists its keywords"
        raise Error(f'there is no option "{word}"', hint)
    if job not in option.jobs:
        raise Error(f"{job} has no option {word}", f"it is for: {', '.join(option.jobs)}")
    if option.type == "flag" and value is not True and value is not np.True_:
        raise Error(f"{word} is True or False, not {value!r}")


def _spell(option: Option, value: object) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta | np.timedelta64):
        days = np.timedelta64(value) / np.timedelta64(1, "D")
        return f"{days:.17g}d" if option.type == "time" else f"{days:.17g}"
    return str(value)


def _settings(option: Option, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, str):
        yield option.name, value
    elif value is True or value is np.True_:
        yield option.name, None
    elif not np.iterable(value):
        yield option.name, _spell(option, value)
    elif option.type == "repeated":
        yield from ((option.name, str(item)) for item in value)
    else:
        yield option.name, ",".join(map(str, value))


def settings_of(options: Mapping[str, object]) -> Settings:
    """Pairs of a name and a value, for taut_options_set."""
    settings: list[tuple[str, object]] = []
    for word, value in options.items():
        if is_given(value):
            settings += _settings(OPTIONS[word], value)
    return tuple(settings)
