"""Diagnostics of any sampler's draws."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._errors import InputError


def diagnose(
    draws: str | os.PathLike[str] | Mapping[str, ArrayLike] | ArrayLike, *, superchains: int = 0
) -> dict[str, Any]:
    """R-hat, effective sample sizes and errors of means, as the command `diagnose` gives them.

    Args:
        draws: A CSV file, a dict of arrays by chain and draw, or one array by chain, draw and
            optionally variable.
        superchains: For nested R-hat, the number of equal runs of chains that each share a start.
    """
    if isinstance(draws, str | os.PathLike):
        return _core.diagnose_file(draws, superchains)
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
