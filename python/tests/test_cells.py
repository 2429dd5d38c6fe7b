from typing import Any

import numpy as np
import pytest

import tallywalk

MODEL = tallywalk.CellModel("linear", varying=["lambda", "mu"], seed=3)
STEP: dict[str, Any] = {"t0": 0, "t1": 1, "step": 0}


def test_each_row_of_a_grid_grows_at_its_own_rate() -> None:
    grid = np.full((2, 50_000), 10)
    rates = np.array([[0.5], [1.5]], dtype=np.float32)
    events = tallywalk.advance(MODEL, grid, {"mu": 1, "lambda": rates}, first_cell=0, **STEP)
    errors = grid.std(axis=1) / np.sqrt(50_000)
    assert (abs(grid.mean(axis=1) - 10 * np.exp([-0.5, 0.5])) < 4.5 * errors).all()
    assert events > abs(grid - 10).sum()


def test_a_slice_advances_as_it_does_in_the_whole() -> None:
    rates = np.linspace(0, 2, 1000)
    whole, split = np.full(1000, 5), np.full(1000, 5)
    tallywalk.advance(MODEL, whole, {"lambda": rates, "mu": 1}, first_cell=0, **STEP)
    tallywalk.advance(MODEL, split[300:], {"lambda": rates[300:], "mu": 1}, first_cell=300, **STEP)
    np.testing.assert_array_equal(split[300:], whole[300:])
    assert (split[:300] == 5).all()


@pytest.mark.parametrize(
    "populations", [[1, 2], np.ones(2), np.ones(2, np.int32), np.ones(4, np.int64)[::2]]
)
def test_an_array_that_would_be_copied_is_refused(populations: object) -> None:
    with pytest.raises(tallywalk.InputError, match="in place"):
        tallywalk.advance(MODEL, populations, {"lambda": 1, "mu": 1}, first_cell=0, **STEP)


def test_mistakes_are_named() -> None:
    cells = np.full(3, 5)
    with pytest.raises(tallywalk.InputError, match="cell 12 in time step 0: death is -5"):
        tallywalk.advance(MODEL, cells, {"lambda": 1, "mu": [1, 1, -1]}, first_cell=10, **STEP)
    with pytest.raises(tallywalk.InputError, match="mu has the shape"):
        tallywalk.advance(MODEL, cells, {"lambda": 1, "mu": [1, 1]}, first_cell=0, **STEP)
    with pytest.raises(tallywalk.InputError, match="varying"):
        tallywalk.advance(MODEL, cells, {"lambda": 1}, first_cell=0, **STEP)
    with pytest.raises(tallywalk.InputError, match="no rates"):
        tallywalk.CellModel()


class GpuArray:
    """Stands for a CuPy or PyTorch array, and records the streams that it was exported to."""

    def __init__(self, values: Any, gpu: int = 0) -> None:
        self.values, self.gpu = values, gpu
        self.streams: list[int] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, self.gpu)

    def __dlpack__(self, *, stream: int, max_version: Any = None) -> Any:
        self.streams.append(stream)
        return self.values.__dlpack__(max_version=max_version)


class OldGpuArray(GpuArray):
    def __dlpack__(self, *, stream: int) -> Any:  # type: ignore[override]
        return super().__dlpack__(stream=stream)


class CellsOnTheHost:
    """Stands for the compiled model, and hands its capsules to the CPU's binding."""

    def __init__(self, cells: Any, stream: int) -> None:
        self.advance = lambda *arguments: cells.advance(*arguments, 1)


@pytest.mark.parametrize(("stream", "exported"), [(0, 1), (2, 2), (0x7F0012345600, 0x7F0012345600)])
def test_every_gpu_array_is_told_the_stream(stream: int, exported: int, monkeypatch: Any) -> None:
    monkeypatch.setattr("tallywalk._core.GpuCells", CellsOnTheHost)
    cells, rates = GpuArray(np.full(100, 5)), OldGpuArray(np.linspace(0, 2, 100))
    tallywalk.advance(MODEL, cells, {"lambda": rates, "mu": 1}, first_cell=0, stream=stream, **STEP)
    assert cells.streams == rates.streams == [exported]
    expected = np.full(100, 5)
    tallywalk.advance(MODEL, expected, {"lambda": rates.values, "mu": 1}, first_cell=0, **STEP)
    np.testing.assert_array_equal(cells.values, expected)


@pytest.mark.parametrize(
    ("cells", "mu", "message"),
    [
        (GpuArray(np.full(3, 5)), GpuArray(np.ones(3), gpu=1), "mu is on GPU 1"),
        (GpuArray(np.full(3, 5)), np.ones(3), "mu must be a DLPack array on a CUDA device"),
        (np.full(3, 5), 1, "populations must be a DLPack array on a CUDA device"),
    ],
)
def test_an_array_on_another_device_is_refused(cells: Any, mu: Any, message: str) -> None:
    with pytest.raises(tallywalk.InputError, match=message):
        tallywalk.advance(MODEL, cells, {"lambda": 1, "mu": mu}, first_cell=0, stream=0, **STEP)
