"""Diagnostics of any sampler's draws."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError
from ._study import Path


def _diagnose_frame(frame: Any, superchains: int) -> dict[str, Any]:
    """Named levels of the index, such as ArviZ's chain and draw, count as columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    columns: list[NDArray[np.float64] | list[str]] = []
    for _, column in frame.items():
        try:
            columns.append(np.ascontiguousarray(column.to_numpy(np.float64, na_value=np.nan)))
        except (TypeError, ValueError):
            columns.append([str(cell) for cell in column])
    return _core.diagnose_table([str(name) for name in frame.columns], columns, superchains)


def diagnose(
    draws: Path | Sequence[Path] | Mapping[str, ArrayLike] | ArrayLike, *, superchains: int = 0
) -> dict[str, Any]:
    """R-hat, effective sample sizes and errors of means, as the command `diagnose` gives them.

    Args:
        draws: A CSV file or a list of them, a pandas frame with such a file's columns, a dict of
            arrays by chain and draw, or one array by chain, draw and optionally variable.
        superchains: For nested R-hat, the number of equal runs of chains that each share a start.
    """
    if isinstance(draws, str | os.PathLike):
        draws = [draws]
    if isinstance(draws, list | tuple):
        paths = [os.fsdecode(path) for path in draws if isinstance(path, str | os.PathLike)]
        if len(paths) == len(draws):
            return _core.diagnose_files(paths, superchains)
    if hasattr(draws, "reset_index") and hasattr(draws, "columns"):
        return _diagnose_frame(draws, superchains)
    if not isinstance(draws, Mapping):
        array = np.asarray(draws, dtype=np.float64)
        by_variable = array.ndim == 3
        draws = (
            {f"x[{k}]": array[..., k] for k in range(array.shape[2])}
            if by_variable
            else {"x": array}
        )
    arrays = [np.asarray(values, dtype=np.float64) for values in draws.values()]
    shapes = {array.shape for array in arrays}
    if len(shapes) != 1 or arrays[0].ndim != 2:
        raise InputError(f"the draws have the shapes {sorted(shapes)}, but need one: (chain, draw)")
    return _core.diagnose([str(name) for name in draws], np.stack(arrays), superchains)
