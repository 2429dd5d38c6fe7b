"""References and diagnostics. Where tallywalk reads a CSV file, its peers read it with pandas."""

from collections.abc import Callable, Iterator
from functools import partial

import arviz
import numpy as np
import pandas as pd
import quantecon
import scipy.sparse
import scipy.sparse.linalg

from measure import Array, Row, Tallywalk, require, timed


def forward_equation(capacity: int, name: str, tallywalk: Tallywalk) -> Row:
    study = {
        "kind": "birth-death",
        "birth": f"0.8*n*(1 - n/{capacity})",
        "death": "0.4*n",
        "initial": capacity // 20,
        "times": {"from": 0, "to": 20, "count": 11},
    }
    ours, result = tallywalk.study("exact", study)
    n = np.arange(capacity + 1.0)
    birth, death = 0.8 * n * (1 - n / capacity), 0.4 * n
    generator = scipy.sparse.diags(
        [birth[:-1], -birth - death, death[1:]], [-1, 0, 1], format="csr"
    )
    start = (n == capacity // 20).astype(float)
    theirs, laws = timed(lambda: scipy.sparse.linalg.expm_multiply(generator, start, 0, 20, 11))
    require(np.allclose(laws @ n, result["exact"]["mean"], rtol=1e-8), name)
    return Row(name, ours, {"SciPy": theirs})


def stationary_law(name: str, tallywalk: Tallywalk) -> Row:
    matrix = np.random.default_rng(1).integers(1, 100, (2000, 2000)).astype(float)
    matrix /= matrix.sum(axis=1, keepdims=True)
    file = tallywalk.table("dense.csv", matrix)
    study = {"kind": "markov-chain", "matrix": file, "current_state": "rows"}
    ours, result = tallywalk.study("exact", study)
    theirs, law = timed(lambda: quantecon.gth_solve(pd.read_csv(file, header=None).to_numpy()))
    require(np.allclose(law, result["exact"]["limit"], rtol=1e-10, atol=0), name)
    return Row(name, ours, {"QuantEcon": theirs})


def diagnostics(name: str, tallywalk: Tallywalk) -> Row:
    draws = np.random.default_rng(1).normal(size=(1000, 1000))
    for draw in range(1, 1000):
        draws[:, draw] = 0.6 * draws[:, draw - 1] + 0.8 * draws[:, draw]
    rows = np.column_stack([*np.indices(draws.shape).reshape(2, -1), draws.ravel()])
    file = tallywalk.table("draws.csv", rows, "chain,draw,x")
    ours, result = tallywalk.command("diagnose", file)

    def with_arviz() -> Array:
        draws = pd.read_csv(file)["x"].to_numpy().reshape(1000, 1000)
        sizes = [
            arviz.ess(draws, method="bulk"),
            arviz.ess(draws, method="tail", prob=(0.05, 0.95)),
        ]
        return np.hstack([arviz.rhat(draws), *sizes, arviz.mcse(draws)])

    theirs, values = timed(with_arviz)
    mine = [result["diagnostics"][key][0] for key in ("rhat", "ess_bulk", "ess_tail", "mcse_mean")]
    require(np.allclose(values, mine, rtol=1e-6, atol=0), name)
    return Row(name, ours, {"ArviZ": theirs})


def comparisons() -> Iterator[tuple[str, Callable[[Tallywalk], Row]]]:
    named: dict[str, Callable[[str, Tallywalk], Row]] = {
        "forward equation, capacity 1,000": partial(forward_equation, 1000),
        "forward equation, capacity 10,000": partial(forward_equation, 10_000),
        "analysis of 2,000 dense states": stationary_law,
        "diagnostics of a million draws": diagnostics,
    }
    for name, compare in named.items():
        yield name, partial(compare, name)
