"""Monte Carlo for birth-death processes and Markov chains, checked against exact references."""

import json
import os
from typing import Any

from . import _core
from ._cells import CellModel, advance
from ._diagnostics import diagnose
from ._errors import Cancelled, DeviceError, Error, InputError, RunError
from ._result import Result
from ._study import exact, run

__version__ = _core.version
__all__ = [
    "Cancelled",
    "CellModel",
    "DeviceError",
    "Error",
    "InputError",
    "Result",
    "RunError",
    "advance",
    "devices",
    "diagnose",
    "exact",
    "models",
    "run",
]

# A forked child would wait for ever for OpenMP's threads, which stay behind in the parent.
os.register_at_fork(before=_core.release_threads)


def models() -> Any:
    """The built-in birth-death models, with their formulas and parameters."""
    return json.loads(_core.models())


def devices() -> Any:
    """The CPU, then every visible GPU."""
    return json.loads(_core.devices())
