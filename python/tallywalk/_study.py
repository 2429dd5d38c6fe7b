"""Hands studies to the library, whose one reader checks them."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._errors import InputError
from ._result import Result

Path: TypeAlias = str | os.PathLike[str]
Study: TypeAlias = Path | Mapping[str, Any]
Progress: TypeAlias = Callable[[int, int], object]

_BACKENDS = ("auto", "cpu", "cuda")
_MAX_NESTING = 16
_LISTS_BY_STATE = ("initial.weights", "prior", "log_likelihood", "target")


def _cells(column: Any) -> list[Any]:
    """A column of data as a CSV file would hold it, with a gap for NaN."""
    array = np.ravel(column)
    if array.dtype.kind not in "biuf":
        return ["" if cell is None else str(cell) for cell in array]
    return ["" if math.isnan(cell) else cell for cell in array.astype(np.float64).tolist()]


def _is_default(axis: Any) -> bool:
    """Whether a pandas index is only the numbers from 0 that pandas gives by default."""
    import pandas

    return isinstance(axis, pandas.RangeIndex) and axis.equals(pandas.RangeIndex(len(axis)))


def _labelled_matrix(frame: Any) -> dict[str, Any] | list[Any]:
    """A data frame's values, with whatever labels it has beyond pandas' default numbers."""
    values: list[Any] = frame.to_numpy().tolist()
    if _is_default(frame.index) and _is_default(frame.columns):
        return values
    matrix = {"row_labels": [str(label) for label in frame.index], "values": values}
    if not _is_default(frame.columns) or set(frame.index) == set(frame.columns):
        matrix["column_labels"] = [str(label) for label in frame.columns]
    return matrix


def _plain(value: Any, key: str = "", depth: int = 0) -> Any:
    """The value as TOML would hold it. A key whose value is None is left out."""
    if depth > _MAX_NESTING:
        raise InputError(f"the study nests deeper than {_MAX_NESTING} levels", key)
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tocoo"):
        matrix = value.tocoo(copy=True)
        matrix.sum_duplicates()
        if matrix.shape != matrix.shape[:1] * 2:
            raise InputError(f"{key} has the shape {matrix.shape}, and must be square", key)
        value = {
            "size": matrix.shape[0],
            "rows": matrix.row,
            "columns": matrix.col,
            "values": matrix.data,
        }
    elif key in ("matrix", "proposal") and hasattr(value, "columns") and hasattr(value, "index"):
        value = _labelled_matrix(value)
    elif key in ("data", "sequences") and hasattr(value, "keys"):
        return {str(name): _cells(value[name]) for name in value}
    elif key in _LISTS_BY_STATE and hasattr(value, "iloc") and not _is_default(value.index):
        raise InputError(
            f"{key} has labels, but is read in the order of the states; "
            "pass series[states].to_numpy()",
            key,
        )
    if isinstance(value, Mapping):
        return {
            str(name): _plain(entry, f"{key}.{name}".lstrip("."), depth + 1)
            for name, entry in value.items()
            if entry is not None
        }
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        numeric = array.dtype.kind in "biuf" and array.dtype.itemsize <= 8
        return array.tolist() if numeric else _plain(array.tolist(), key, depth + 1)
    if isinstance(value, list | tuple | range):
        return [_plain(entry, key, depth + 1) for entry in value]
    raise InputError(f"{key} holds a {type(value).__name__}, which a study cannot", key)


def _open(study: Study, overrides: Sequence[str]) -> _core.Study:
    overrides = [overrides] if isinstance(overrides, str) else list(overrides)
    if isinstance(study, Mapping):
        return _core.Study.from_values(_plain(study), overrides)
    return _core.Study.load(os.fspath(study), overrides)


def run(
    study: Study,
    *,
    overrides: Sequence[str] = (),
    backend: Literal["auto", "cpu", "cuda"] = "auto",
    threads: int = 0,
    out: Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Samples a study, computes its exact reference, and compares the two.

    Args:
        study: The path of a study file, or a dict with its keys.
        overrides: Texts such as "parameters.mu=0.5".
        backend: "auto" takes the GPUs if there are any.
        threads: CPU threads; 0 means all that the process may use.
        out: A folder for the results and a checkpoint, from which the same call resumes.
        overwrite: Whether to replace another study's results in `out`.
        progress: Gets (done, total) about ten times a second. Returning False cancels.
    """
    if backend not in _BACKENDS:
        raise InputError(f"backend is {backend!r}, but must be auto, cpu or cuda", "backend")
    where = _BACKENDS.index(backend)
    return Result(_open(study, overrides).compute(True, where, threads, progress, out, overwrite))


def exact(
    study: Study,
    *,
    overrides: Sequence[str] = (),
    threads: int = 0,
    out: Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Computes the reference alone, for which sample sizes may be left out. See `run`."""
    return Result(_open(study, overrides).compute(False, 0, threads, progress, out, overwrite))
