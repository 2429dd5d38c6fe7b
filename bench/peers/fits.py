"""Maximum likelihood with standard errors, on counts that are simulated here."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import birdepy
import numpy as np

from measure import Row, Tallywalk, require, timed


@dataclass
class Case:
    """Births at g*n*exp(-x*n) and deaths at d*n. With x = 0 the model is linear."""

    name: str
    g: float
    d: float
    x: float
    initial: int


CASES = [
    Case("linear fit, 20 counts", 0.3, 0.22, 0, 30),
    Case("Ricker fit, 20 counts", 0.9, 0.4, 0.008, 15),
]


def yearly_counts(case: Case, years: int) -> list[int]:
    random = np.random.default_rng(1)
    counts: list[int] = []
    n, time = case.initial, 0.0
    while len(counts) < years:
        birth, death = case.g * n * math.exp(-case.x * n), case.d * n
        time += random.exponential(1 / (birth + death))
        counts += [n] * (math.ceil(time) - len(counts))
        n += 1 if random.random() * (birth + death) < birth else -1
    return counts[:years]


def compare(case: Case, tallywalk: Tallywalk) -> Row:
    times = list(range(20))
    counts = yearly_counts(case, len(times))
    ranges = {"g": 2.0, "d": 2.0} | ({"x": 0.1} if case.x else {})
    study = {
        "kind": "fit",
        "birth": "g*n*exp(-x*n)" if case.x else "g*n",
        "death": "d*n",
        "data": {"time": times, "count": counts},
        "priors": [f"{name} ~ uniform(0, {high})" for name, high in ranges.items()],
    }
    ours, result = tallywalk.study("exact", study)
    start = [0.5, 0.4, 0.005][: len(ranges)]
    bounds = [[1e-6, high] for high in ranges.values()]
    # BirDePy's Ricker model has a fourth parameter, the power of x*n.
    ricker = {"model": "Ricker", "known_p": [1], "idx_known_p": [3]}
    model = ricker if case.x else {"model": "linear"}
    theirs, found = timed(lambda: birdepy.estimate(times, counts, start, bounds, **model), 1)
    peak = result["maximum_likelihood"]
    gaps = np.abs(np.subtract(found.p, peak["estimate"])) / peak["se"]
    require(bool(np.all(gaps < 0.05)), f"{case.name}: {found.p} and {peak['estimate']}")
    return Row(case.name, ours, {"BirDePy": theirs})


def comparisons() -> Iterator[tuple[str, Callable[[Tallywalk], Row]]]:
    for case in CASES:
        yield case.name, partial(compare, case)
