"""Reaction networks by Gillespie's direct method."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gillespy2
import numba
import numpy as np
import rebop
import roadrunner

from measure import Array, Row, Sampler, Tallywalk, time_peers


@dataclass
class Reaction:
    left: list[str]
    right: list[str]
    # A constant of mass action, or a formula that every peer reads alike.
    rate: float | str

    @property
    def formula(self) -> str:
        return self.rate if isinstance(self.rate, str) else "*".join([str(self.rate), *self.left])


def mass_action(*lines: str) -> list[Reaction]:
    """Reads lines such as "S I > I I @ 0.1"."""
    parts = (line.replace("@", ">").split(">") for line in lines)
    return [Reaction(left.split(), right.split(), float(rate)) for left, right, rate in parts]


@dataclass
class Network:
    name: str
    reactions: list[Reaction]
    # Every species is listed, and the peers' answers are checked on the first.
    initial: dict[str, int]
    horizon: float
    trajectories: int
    intervals: int = 10

    @property
    def watched(self) -> str:
        return next(iter(self.initial))


def ring(species: int, count: int, horizon: float, trajectories: int) -> Network:
    """Each species converts into the next, alone or with the help of another."""
    reactions = []
    for k in range(count):
        helper = [f"X{(k + k // species + 1) % species}"] if k >= species else []
        this, following = f"X{k % species}", f"X{(k + 1) % species}"
        reactions.append(Reaction([this, *helper], [following, *helper], 0.01 if helper else 1.0))
    initial = {f"X{k}": 20 for k in range(species)}
    return Network(f"network of {count} reactions", reactions, initial, horizon, trajectories)


SIR = Network(
    "network sir",
    mass_action("S I > I I @ 1e-4", "I > R @ 0.01"),
    {"R": 0, "S": 999, "I": 1},
    250,
    500_000,
)
GENE = mass_action(
    *("Off > On @ 0.5", "On > Off @ 1", "On > On M @ 20", "M > @ 1", "M > M P @ 4", "P > @ 0.1")
)
VILAR = mass_action(
    *("Da A > Ea @ 1", "Dr A > Er @ 1", "Ea > Da A @ 50", "Er > Dr A @ 100", "Da > Da Ma @ 50"),
    *("Dr > Dr Mr @ 0.01", "Ea > Ea Ma @ 500", "Er > Er Mr @ 50", "Ma > Ma A @ 50"),
    *("Mr > Mr R @ 5", "A R > C @ 2", "C > R @ 1", "Ma > @ 10", "Mr > @ 0.5", "A > @ 1"),
    "R > @ 0.2",
)
VILAR_START = dict.fromkeys(["C", "Ea", "Er", "Ma", "Mr", "A", "R"], 0) | {"Da": 1, "Dr": 1}
TOGGLE = [
    Reaction([], ["A"], "50.0/(1.0 + (B/20.0)^2.5)"),
    Reaction([], ["B"], "50.0/(1.0 + (A/20.0)^2.5)"),
    *mass_action("A > @ 1", "B > @ 1"),
]
NETWORKS = [
    SIR,
    Network("network gene", GENE, {"P": 0, "Off": 1, "On": 0, "M": 0}, 50, 250_000),
    Network("network vilar", VILAR, VILAR_START, 20, 8192),
    Network("network with Hill rates", TOGGLE, {"A": 0, "B": 0}, 20, 50_000),
    ring(20, 60, 5, 50_000),
    ring(200, 1000, 0.5, 8192),
    replace(SIR, name="network sir at 1,000 times", trajectories=100_000, intervals=1000),
]

NUMBA_LOOP = """
def ensemble(count, random):
    counts = np.zeros(({intervals}, len(start), 2048), np.int32)
    ends, sums = np.empty(count), np.empty(len(changes))
    for trajectory in range(count):
        x = start.copy()
        for k in range({intervals}):
            left = {interval}
            while True:
                total = 0.0
{rates}
                if total <= 0:
                    break
                left -= random.standard_exponential() / total
                if left < 0:
                    break
                target, chosen = random.random() * total, 0
                for j in range(len(changes) - 1):
                    chosen += sums[j] <= target
                for j in range(changes.shape[1]):
                    x[changes[chosen, j, 0]] += changes[chosen, j, 1]
            for species in range(len(x)):
                counts[k, species, min(int(x[species]), 2047)] += 1
        ends[trajectory] = x[0]
    return ends, counts
"""


def with_numba(network: Network) -> Sampler:
    """The rates are compiled in, as they would be in a loop written by hand."""
    names = list(network.initial)
    changes = np.zeros((len(network.reactions), 3, 2), np.int64)
    lines = [f"{name} = x[{k}]" for k, name in enumerate(names)]
    for k, reaction in enumerate(network.reactions):
        change = Counter(reaction.right)
        change.subtract(reaction.left)
        moved = [(names.index(name), amount) for name, amount in change.items() if amount]
        changes[k, : len(moved)] = moved
        lines.append(f"total += {reaction.formula.replace('^', '**')}; sums[{k}] = total")
    start = np.array(list(network.initial.values()), float)
    scope: dict[str, Any] = {"np": np, "start": start, "changes": changes}
    source = NUMBA_LOOP.format(
        intervals=network.intervals,
        interval=network.horizon / network.intervals,
        rates="\n".join(16 * " " + line for line in lines),
    )
    exec(source, scope)
    compiled = numba.njit(scope["ensemble"], fastmath=True, error_model="numpy")
    compiled(1, np.random.Generator(np.random.SFC64(1)))
    return lambda count: np.asarray(compiled(count, np.random.Generator(np.random.SFC64(1)))[0])


def with_rebop(network: Network) -> Sampler:
    system = rebop.Gillespie()
    for reaction in network.reactions:
        system.add_reaction(reaction.rate, reaction.left, reaction.right)
    # This is its compiled core, without the xarray that the public method builds for each run.
    system.gillespie.set_init(network.initial)
    run = partial(system.gillespie.run, network.horizon, network.intervals, params={})
    return lambda count: np.array([run(seed=seed)[1][network.watched][-1] for seed in range(count)])


def with_gillespy2(network: Network) -> Sampler:
    model = gillespy2.Model(name="network")
    for name, count in network.initial.items():
        model.add_species(gillespy2.Species(name=name, initial_value=count, mode="discrete"))
    for k, reaction in enumerate(network.reactions):
        sides = {
            "reactants": dict(Counter(reaction.left)),
            "products": dict(Counter(reaction.right)),
        }
        rate = reaction.formula.replace("^", "**")
        model.add_reaction(gillespy2.Reaction(name=f"r{k}", propensity_function=rate, **sides))
    model.timespan(np.linspace(0, network.horizon, network.intervals + 1))
    solver = gillespy2.SSACSolver(model=model)

    def sample(count: int) -> Array:
        results = solver.run(number_of_trajectories=count, seed=1)
        return np.array([trajectory[network.watched][-1] for trajectory in results])

    return sample


def with_roadrunner(network: Network) -> Sampler:
    runner = roadrunner.RoadRunner()
    runner.addCompartment("cell", 1, False)
    for name, count in network.initial.items():
        runner.addSpecies(name, "cell", initAmount=float(count), forceRegenerate=False)
    for k, reaction in enumerate(network.reactions):
        runner.addReaction(f"r{k}", reaction.left, reaction.right, reaction.formula, False)
    runner.regenerateModel()
    runner.setIntegrator("gillespie")
    runner.integrator.variable_step_size = False
    runner.integrator.seed = 1
    runner.timeCourseSelections = list(network.initial)

    def end() -> float:
        runner.reset()
        return float(runner.simulate(0, network.horizon, network.intervals + 1)[-1, 0])

    return lambda count: np.array([end() for _ in range(count)])


def compare(network: Network, tallywalk: Tallywalk) -> Row:
    study = {
        "kind": "reactions",
        "reactions": [
            f"{' + '.join(reaction.left)} -> {' + '.join(reaction.right)} @ {reaction.formula}"
            for reaction in network.reactions
        ],
        "initial": network.initial,
        "times": {"from": 0, "to": network.horizon, "count": network.intervals + 1},
        "trajectories": network.trajectories,
    }
    ours, result = tallywalk.study("run", study)
    peers = {
        "numba": with_numba(network),
        "rebop": with_rebop(network),
        "GillesPy2": with_gillespy2(network),
        "libRoadRunner": with_roadrunner(network),
    }
    watched = result["species"].index(network.watched)
    mean, variance = (result["empirical"][field][watched][-1] for field in ("mean", "variance"))
    return Row(network.name, ours, time_peers(peers, network.trajectories, mean, variance**0.5))


def comparisons() -> Iterator[tuple[str, Callable[[Tallywalk], Row]]]:
    for network in NETWORKS:
        yield network.name, partial(compare, network)
