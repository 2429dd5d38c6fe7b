"""Moves the caller's own populations through time."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError

# DLPack's numbers for the memory of a CUDA device, and for the legacy default stream.
_DLPACK_CUDA = 2
_DLPACK_DEFAULT_STREAM = 1


def _count(value: float, name: str) -> int:
    if not 0 <= value < 2**64 or value != int(value):
        raise InputError(f"{name} is {value}, but must be a whole number from 0 to 2^64 - 1", name)
    return int(value)


class CellModel:
    """The rates of every cell, for `advance`.

    Args:
        model: The name of a built-in model, in place of `birth` and `death`.
        birth, death: Formulas in n and the parameters, or lists of rates for n = 0, 1, ...
        parameters: The parameters that never change.
        varying: The names of those whose values come with each call.
        max_events: A cell that has this many events in one time step fails.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        birth: str | Sequence[float] | None = None,
        death: str | Sequence[float] | None = None,
        parameters: Mapping[str, float] | None = None,
        varying: Sequence[str] = (),
        seed: int = 0,
        max_events: float = 1e8,
    ) -> None:
        self.varying = (varying,) if isinstance(varying, str) else tuple(varying)
        self._cells = _core.CellModel(
            model,
            birth,
            death,
            dict(parameters or {}),
            self.varying,
            _count(seed, "seed"),
            _count(max_events, "max_events"),
        )
        # The compiled model for each device and stream. An entry is removed while it is in use, so
        # that no two threads share it.
        self._on_gpus: dict[tuple[int, int], _core.GpuCells] = {}


def _host_column(
    name: str, value: ArrayLike, shape: tuple[int, ...]
) -> NDArray[np.float64] | float:
    array = np.asarray(value, dtype=np.float64)
    if array.ndim == 0:
        return float(array)
    try:
        return np.ascontiguousarray(np.broadcast_to(array, shape))
    except ValueError:
        message = f"{name} has the shape {array.shape}, and populations has {shape}"
        raise InputError(message, f"parameters.{name}") from None


def _check_in_place(populations: object) -> None:
    if not (
        isinstance(populations, np.ndarray)
        and populations.dtype == np.int64
        and populations.flags.carray
    ):
        raise InputError(
            "populations is changed in place, so it must be a writeable NumPy array of int64 in C "
            "order; an array on a GPU needs the argument stream",
            "populations",
        )


def _gpu_of(name: str, array: Any) -> int:
    """Returns the number of the GPU that holds an array."""
    kind, number = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (None, 0)
    if kind != _DLPACK_CUDA:
        raise InputError(f"with a stream, {name} must be a DLPack array on a CUDA device", name)
    return int(number)


def _export(name: str, array: Any, gpu: int, stream: int) -> Any:
    """Returns an array's DLPack capsule. Its library makes `stream` wait for its pending writes."""
    if (other := _gpu_of(name, array)) != gpu:
        raise InputError(f"{name} is on GPU {other}, but populations is on GPU {gpu}", name)
    # DLPack forbids CUDA's 0 as ambiguous.
    stream = stream or _DLPACK_DEFAULT_STREAM
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        # The array's library is older than DLPack 1.0, which can mark an array as read-only.
        return array.__dlpack__(stream=stream)


def advance(
    model: CellModel,
    populations: Any,
    parameters: Mapping[str, Any] | None = None,
    *,
    t0: float,
    t1: float,
    first_cell: int,
    step: int,
    threads: int = 0,
    stream: int | None = None,
) -> int:
    """Moves each population from t0 to t1, in place, and returns the number of events.

    After an error, each cell has its old or its new population.

    Args:
        populations: An int64 array in C order, of any shape.
        parameters: For each varying name, a number or an array that broadcasts to that shape.
        first_cell: The number of the array's first cell in the whole domain.
        step: The time step's number. No two calls on one cell may share it.
        threads: CPU threads; 0 means all that the process may use.
        stream: The address of a CUDA stream of the current device. The arrays are then DLPack
            arrays on that device, and the parameters' are float64 with a value for each cell.
            The stream first waits for the work in the current stream of the arrays' library.
    """
    given = dict(parameters or {})
    if set(given) != set(model.varying):
        message = f"parameters has {list(given)}, but the model's varying are {list(model.varying)}"
        raise InputError(message, "parameters")
    clock = (_count(first_cell, "first_cell"), _count(step, "step"), t0, t1)
    if stream is None:
        _check_in_place(populations)
        columns = [_host_column(name, given[name], populations.shape) for name in model.varying]
        return model._cells.advance(populations, columns, *clock, threads)

    place = (_gpu_of("populations", populations), _count(stream, "stream"))
    cells = _export("populations", populations, *place)
    values = [
        float(value) if isinstance(value := given[name], Real) else _export(name, value, *place)
        for name in model.varying
    ]
    gpu = model._on_gpus.pop(place, None) or _core.GpuCells(model._cells, stream)
    events = gpu.advance(cells, values, *clock)
    model._on_gpus[place] = gpu
    return events
