"""Random-walk Metropolis and Gibbs on real variables. Each check is on the first variable."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numba
import numpy as np

from measure import Array, Row, Sampler, Study, Tallywalk, time_peers

STEPS = 2000
# The log density of a point, given the data, which has one row for each column of the table.
Density = Callable[[Any, Any], Any]


@dataclass
class Target:
    name: str
    variables: int
    formula: str
    density: Density
    scale: float
    chains: int
    steps: int = STEPS
    data: Array = field(default_factory=lambda: np.zeros((2, 0)))
    columns: str = "u,y"
    # JAX needs its own density where that calls NumPy's functions.
    jax_density: Density | None = None

    def on_jax(self, x: Any) -> Any:
        return (self.jax_density or self.density)(x, jnp.asarray(self.data))


def correlated(x: Any, _: Any) -> Any:
    return -(x[0] * x[0] - 1.8 * x[0] * x[1] + x[1] * x[1]) / 0.38


def spherical(x: Any, _: Any) -> Any:
    return -0.5 * (x @ x)


def regression(x: Any, data: Any) -> Any:
    return -0.5 * ((data[1] - x[0] - x[1] * data[0]) ** 2).sum()


def robust(x: Any, data: Any) -> Any:
    return -((1 + (data[1] - x[0] - x[1] * data[0]) ** 2) ** 0.5).sum()


def logistic_with(library: Any) -> Density:
    def density(x: Any, data: Any) -> Any:
        eta = x @ data[1:]
        return (data[0] * eta - library.log1p(library.exp(eta))).sum() - 0.5 * (x @ x)

    return density


def logistic_regression(rows: int, columns: int) -> Target:
    random = np.random.default_rng(1)
    design = random.normal(size=(columns, rows))
    hits = random.logistic(size=rows) < 0.3 * random.normal(size=columns) @ design
    eta = " + ".join(f"x{k}*u{k}" for k in range(columns))
    squares = " + ".join(f"x{k}^2" for k in range(columns))
    return Target(
        f"random walk, {rows:,} rows by {columns}",
        columns,
        f"sum(y*({eta}) - log1p(exp({eta}))) - ({squares})/2",
        logistic_with(np),
        0.04,
        128,
        data=np.vstack([hits, design]),
        columns=",".join(["y", *(f"u{k}" for k in range(columns))]),
        jax_density=logistic_with(jnp),
    )


CORRELATED = "-(x0^2 - 1.8*x0*x1 + x1^2)/0.38"
SPHERICAL = "-(" + " + ".join(f"x{k}^2" for k in range(50)) + ")/2"
SQUARES = "-sum((y - x0 - x1*u)^2)/2"
ROBUST = "-sum(sqrt(1 + (y - x0 - x1*u)^2))"
ROWS = np.random.default_rng(1).normal(size=(2, 10_000))
TARGETS = [
    Target("random walk", 2, CORRELATED, correlated, 0.8, 2**16),
    Target("random walk, four long chains", 2, CORRELATED, correlated, 0.8, 4, 2_000_000),
    Target("50 variables", 50, SPHERICAL, spherical, 0.33, 2**12),
    Target("10,000 rows, least squares", 2, SQUARES, regression, 0.017, 256, data=ROWS),
    Target("10,000 rows, robust loss", 2, ROBUST, robust, 0.024, 32, data=ROWS),
    logistic_regression(1000, 25),
]


def with_numba(target: Target) -> Sampler:
    density = numba.njit(target.density, fastmath=True, inline="always")
    variables, scale, steps = target.variables, target.scale, target.steps

    def walk(count: int, random: np.random.Generator, data: Array) -> tuple[Array, Array]:
        ends, sums = np.empty(count), np.zeros(variables)
        here, there = np.empty(variables), np.empty(variables)
        for chain in range(count):
            here[:] = 0
            log_p = density(here, data)
            for _ in range(steps):
                for k in range(variables):
                    there[k] = here[k] + scale * random.standard_normal()
                log_q = density(there, data)
                accepted = log_p - log_q < random.standard_exponential()
                log_p = log_q if accepted else log_p
                for k in range(variables):
                    here[k] = there[k] if accepted else here[k]
                    sums[k] += here[k]
            ends[chain] = here[0]
        return ends, sums

    compiled = numba.njit(walk, fastmath=True)
    return lambda count: np.asarray(
        compiled(count, np.random.Generator(np.random.SFC64(1)), target.data)[0]
    )


def scanned(
    begin: Callable[[int], Any], step: Callable[[Any, jax.Array], Any], steps: int
) -> Sampler:
    """Runs `step` on all chains at once. A state's first entry holds the positions."""

    def walk(count: int) -> jax.Array:
        keys = jax.random.split(jax.random.key(1), steps)
        last = jax.lax.scan(lambda state, key: (step(state, key), None), begin(count), keys)[0]
        return jnp.asarray(last[0][:, 0])

    compiled = jax.jit(walk, static_argnums=0)
    return lambda count: np.asarray(compiled(count))


def with_jax(target: Target) -> Sampler:
    density = jax.vmap(target.on_jax)

    def begin(count: int) -> Any:
        origin = jnp.zeros((count, target.variables))
        return origin, density(origin)

    def step(state: Any, key: jax.Array) -> Any:
        here, log_p = state
        for_step, for_test = jax.random.split(key)
        there = here + target.scale * jax.random.normal(for_step, here.shape, jnp.float32)
        log_q = density(there)
        accepted = log_p - log_q < jax.random.exponential(for_test, log_p.shape, jnp.float32)
        return jnp.where(accepted[:, None], there, here), jnp.where(accepted, log_q, log_p)

    return scanned(begin, step, target.steps)


def with_blackjax(target: Target) -> Sampler:
    kernel = blackjax.additive_step_random_walk.normal_random_walk(
        target.on_jax, jnp.full(target.variables, target.scale)
    )
    return scanned(
        lambda count: jax.vmap(kernel.init)(jnp.zeros((count, target.variables))),
        lambda state, key: jax.vmap(kernel.step)(jax.random.split(key, len(state[0])), state)[0],
        target.steps,
    )


def against_peers(name: str, tallywalk: Tallywalk, study: Study, peers: dict[str, Sampler]) -> Row:
    ours, result = tallywalk.study("run", study)
    mean, variance = result["empirical"]["mean"][0], result["empirical"]["covariance"][0][0]
    return Row(name, ours, time_peers(peers, study["chains"], mean, math.sqrt(variance)))


def metropolis(target: Target, tallywalk: Tallywalk) -> Row:
    names = [f"x{k}" for k in range(target.variables)]
    study = {
        "kind": "metropolis",
        "variables": names,
        "log_density": target.formula,
        "proposal": {"scale": target.scale},
        "initial": dict.fromkeys(names, 0),
        "chains": target.chains,
        "warmup": target.steps // 10,
        "steps": target.steps - target.steps // 10,
    }
    if target.data.size:
        study["data"] = tallywalk.table("data.csv", target.data.T, target.columns)
    peers = {
        "numba": with_numba(target),
        "JAX": with_jax(target),
        "BlackJAX": with_blackjax(target),
    }
    return against_peers(target.name, tallywalk, study, peers)


def gibbs(tallywalk: Tallywalk) -> Row:
    rho = 0.99
    sd = math.sqrt(1 - rho**2)

    def sweeps(count: int, random: np.random.Generator) -> tuple[Array, float]:
        ends, products = np.empty(count), 0.0
        for chain in range(count):
            x = y = 0.0
            for _ in range(STEPS):
                x = rho * y + sd * random.standard_normal()
                y = rho * x + sd * random.standard_normal()
                products += x * y
            ends[chain] = x
        return ends, products

    def sweep(state: Any, key: jax.Array) -> Any:
        noise = sd * jax.random.normal(key, (2, *state[1].shape), jnp.float32)
        x = rho * state[1] + noise[0]
        return x, rho * x + noise[1]

    compiled = numba.njit(sweeps, fastmath=True)
    peers: dict[str, Sampler] = {
        "numba": lambda count: np.asarray(
            compiled(count, np.random.Generator(np.random.SFC64(1)))[0]
        ),
        "JAX": scanned(lambda count: (jnp.zeros((count, 1)),) * 2, sweep, STEPS),
    }
    study = {
        "kind": "gibbs",
        "updates": [f"x ~ normal({rho}*y, {sd})", f"y ~ normal({rho}*x, {sd})"],
        "initial": {"x": 0, "y": 0},
        "chains": 2**17,
        "warmup": STEPS // 4,
        "steps": STEPS - STEPS // 4,
    }
    return against_peers("Gibbs", tallywalk, study, peers)


def comparisons() -> Iterator[tuple[str, Callable[[Tallywalk], Row]]]:
    for target in TARGETS:
        yield target.name, partial(metropolis, target)
    yield "Gibbs", gibbs
