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
