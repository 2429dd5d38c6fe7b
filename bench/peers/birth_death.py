"""Birth-death ensembles, event by event."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import birdepy.simulate
import gillespy2
import numba
import numpy as np
import rebop

from measure import Array, Row, Sampler, Tallywalk, time_peers

Rate = Callable[[float], float]


@dataclass
class Process:
    name: str
    # Formulas in n that Python and every peer read alike.
    birth: str
    death: str
    initial: int
    horizon: float
    intervals: int
    trajectories: int

    @property
    def times(self) -> Array:
        return np.linspace(0, self.horizon, self.intervals + 1)

    def rates(self) -> list[Rate]:
        return [eval(f"lambda n: {rate}", {"exp": math.exp}) for rate in (self.birth, self.death)]


PROCESSES = [
    Process("linear", "1.0*n", "0.9*n", 10, 5, 10, 4_000_000),
    Process("immigration", "10.0", "0.1*n", 0, 50, 10, 500_000),
    Process("logistic", "0.8*n*(1 - n/1000.0)", "0.4*n", 50, 20, 10, 80_000),
    Process("Ricker, from tables", "0.8*n*exp(0 - n/720.0)", "0.4*n", 50, 20, 10, 80_000),
    Process("two events a trajectory", "1.0*n", "0.9*n", 10, 0.1, 1, 50_000_000),
    Process("most die at once", "1.0*n", "1.0*n", 1, 200, 10, 1_000_000),
    Process("1,000 observation times", "1.0*n", "0.9*n", 10, 5, 1000, 100_000),
    Process("a law 200,000 states wide", "1.0*n", "0.0*n", 1, 10, 10, 20_000),
    Process("four long trajectories", "1000.0", "1.0*n", 1000, 10_000, 10, 4),
]


def with_numba(process: Process) -> Sampler:
    birth, death = (numba.njit(rate, fastmath=True) for rate in process.rates())
    initial, intervals = process.initial, process.intervals
    interval = process.horizon / intervals
    states = 2**22 // intervals

    def ensemble(count: int, random: np.random.Generator) -> tuple[Array, Array]:
        counts = np.zeros((intervals, states), np.int64)
        ends = np.empty(count)
        for trajectory in range(count):
            n = initial
            for k in range(intervals):
                left = interval
                while True:
                    up = birth(n)
                    total = up + death(n)
                    if total <= 0:
                        break
                    left -= random.standard_exponential() / total
                    if left < 0:
                        break
                    n += 2 * int(random.random() * total < up) - 1
                counts[k, min(n, states - 1)] += 1
            ends[trajectory] = n
        return ends, counts

    compiled = numba.njit(ensemble, fastmath=True, error_model="numpy")
    return lambda count: np.asarray(compiled(count, np.random.Generator(np.random.SFC64(1)))[0])


def mass_action(formula: str) -> tuple[float, int] | None:
    """The constant and the order of a rate such as 0.9*n, which peers compute faster."""
    try:
        return float(formula.removesuffix("*n")), int(formula.endswith("*n"))
    except ValueError:
        return None


def with_rebop(process: Process) -> Sampler:
    system = rebop.Gillespie()
    for formula, change in ((process.birth, 1), (process.death, -1)):
        rate, order = mass_action(formula) or (formula, 1)
        system.add_reaction(rate, ["n"] * order, ["n"] * (order + change))
    # Its compiled core, without the xarray that the public method builds for each trajectory.
    system.gillespie.set_init({"n": process.initial})
    run = partial(system.gillespie.run, process.horizon, process.intervals, params={})
    return lambda count: np.array([run(seed=seed)[1]["n"][-1] for seed in range(count)])


def with_gillespy2(process: Process) -> Sampler:
    model = gillespy2.Model(name="process")
    model.add_species(gillespy2.Species(name="n", initial_value=process.initial, mode="discrete"))
    model.add_reaction(
        [
            gillespy2.Reaction(name="up", products={"n": 1}, propensity_function=process.birth),
            gillespy2.Reaction(name="down", reactants={"n": 1}, propensity_function=process.death),
        ]
    )
    model.timespan(process.times)
    solver = gillespy2.SSACSolver(model=model)

    def sample(count: int) -> Array:
        results = solver.run(number_of_trajectories=count, seed=1)
        return np.array([trajectory["n"][-1] for trajectory in results])

    return sample


def birdepy_model(process: Process) -> dict[str, Any]:
    birth, death = process.rates()
    return {"model": "custom", "b_rate": lambda n, _: birth(n), "d_rate": lambda n, _: death(n)}


def with_birdepy(process: Process) -> Sampler:
    run = partial(birdepy.simulate.discrete, [], z0=process.initial, times=process.times, seed=1)
    return lambda count: np.asarray(run(k=count, **birdepy_model(process)))[:, -1]


def compare(process: Process, tallywalk: Tallywalk) -> Row:
    study = {
        "kind": "birth-death",
        "method": "events",
        "birth": process.birth,
        "death": process.death,
        "initial": process.initial,
        "times": process.times.tolist(),
        "trajectories": process.trajectories,
    }
    ours, result = tallywalk.study("run", study)
    peers = {"numba": with_numba(process), "rebop": with_rebop(process)}
    # These two would take minutes over the longest trajectories.
    if process.trajectories > 1000:
        peers |= {"GillesPy2": with_gillespy2(process), "BirDePy": with_birdepy(process)}
    mean, variance = result["exact"]["mean"][-1], result["exact"]["variance"][-1]
    return Row(process.name, ours, time_peers(peers, process.trajectories, mean, variance**0.5))


def comparisons() -> Iterator[tuple[str, Callable[[Tallywalk], Row]]]:
    for process in PROCESSES:
        yield process.name, partial(compare, process)
