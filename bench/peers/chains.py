"""Finite Markov chains, counting every visit."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np
import quantecon

from measure import Array, Row, Sampler, Study, Tallywalk, time_peers

WALK = np.array([[2, 2, 0, 0], [1, 2, 1, 0], [0, 1, 2, 1], [0, 0, 2, 2]]) / 4
# Chains that advance together, so that their look-ups overlap.
TOGETHER = 8


def alias_tables(matrix: Array) -> tuple[Array, Array]:
    """Walker's method for each row: the chance of keeping a column, and the column otherwise."""
    keep = matrix * len(matrix)
    alias = np.tile(np.arange(len(matrix)), (len(matrix), 1))
    for shares, others in zip(keep, alias, strict=True):
        small, large = list(np.flatnonzero(shares < 1)), list(np.flatnonzero(shares >= 1))
        while small and large:
            poor, rich = small.pop(), large[-1]
            others[poor] = rich
            shares[rich] -= 1 - shares[poor]
            if shares[rich] < 1:
                small.append(large.pop())
    return keep.astype(np.float32), alias.astype(np.uint16)


def split_mix(counter: np.uint64) -> np.uint64:
    """SplitMix64. Inlined, it is far quicker than a call to one of NumPy's generators."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


random_bits = numba.njit(split_mix, inline="always")


def with_numba(matrix: Array, start: int, steps: int) -> Sampler:
    """For a power of two of states. A cell has its cut above the bits of its alias."""
    keep, alias = alias_tables(matrix)
    size, low = np.uint64(len(matrix)), np.uint64(len(matrix) - 1)
    cuts = np.minimum(keep.astype(float) * 2**32, 2**32 - 1).astype(np.uint64)
    cells = (cuts & ~low | alias).astype(np.uint32).ravel()

    def walk(count: int) -> tuple[Array, Array]:
        visits = np.zeros(size, np.int64)
        states = np.full(count, start, np.uint64)
        counter = np.uint64(0)
        for first in range(0, count, TOGETHER):
            group = states[first : first + TOGETHER]
            for _ in range(steps):
                for chain in range(len(group)):
                    counter += np.uint64(1)
                    word = random_bits(counter) >> np.uint64(32)
                    state = min(word, cells[group[chain] * size + (word & low)]) & low
                    group[chain] = state
                    visits[state] += 1
        return states, visits

    compiled = numba.njit(walk)
    return lambda count: np.asarray(compiled(count)[0])


def with_jax(matrix: Array, start: int, steps: int) -> Sampler:
    keep, alias = map(jnp.asarray, alias_tables(matrix))

    def step(
        carry: tuple[jax.Array, jax.Array], key: jax.Array
    ) -> tuple[tuple[jax.Array, jax.Array], None]:
        states, visits = carry
        place = jax.random.uniform(key, states.shape, jnp.float32) * len(matrix)
        column = place.astype(jnp.uint16)
        states = jnp.where(place - column < keep[states, column], column, alias[states, column])
        return (states, visits.at[states].add(1)), None

    def walk(count: int) -> Any:
        first = jnp.full(count, start, jnp.uint16), jnp.zeros(len(matrix), int)
        return jax.lax.scan(step, first, jax.random.split(jax.random.key(1), steps))[0]

    compiled = jax.jit(walk, static_argnums=0)
    return lambda count: np.asarray(compiled(count)[0])


def with_quantecon(matrix: Array, start: int, steps: int) -> Sampler:
    chain = quantecon.MarkovChain(matrix)

    def sample(count: int) -> Array:
        paths = chain.simulate_indices(steps + 1, init=start, num_reps=count, random_state=1)
        np.bincount(paths.ravel())
        return np.asarray(paths[:, -1])

    return sample


def against_peers(name: str, tallywalk: Tallywalk, study: Study, peers: dict[str, Sampler]) -> Row:
    ours, result = tallywalk.study("run", study)
    law = np.array(result["exact"]["final"] or result["exact"]["target"])
    places = np.arange(len(law))
    mean = float(law @ places)
    sd = float(np.sqrt(law @ (places - mean) ** 2))
    return Row(name, ours, time_peers(peers, study["chains"], mean, sd))


def on_matrix(matrix: Array, start: int, steps: int) -> dict[str, Sampler]:
    makers = {"numba": with_numba, "QuantEcon": with_quantecon}
    # JAX is for many chains, and would hold a key for each of a long chain's steps.
    if steps <= 10_000:
        makers["JAX"] = with_jax
    return {name: make(matrix, start, steps) for name, make in makers.items()}


def lazy_walk(name: str, chains: int, steps: int, tallywalk: Tallywalk) -> Row:
    study = {"kind": "markov-chain", "matrix": WALK.tolist(), "chains": chains, "steps": steps}
    return against_peers(name, tallywalk, study, on_matrix(WALK, 0, steps))


def dense_metropolis(name: str, tallywalk: Tallywalk) -> Row:
    """Peers get the Metropolis-Hastings matrix ready made, which is their quickest way."""
    theta = np.arange(256)
    target = np.exp(-((theta - 64) ** 2) / 450) + 0.5 * np.exp(-((theta - 180) ** 2) / 800)
    proposal = np.random.default_rng(1).uniform(1, 23, (256, 256))
    proposal /= proposal.sum(axis=1, keepdims=True)
    matrix = np.minimum(proposal, proposal.T * target / target[:, None])
    matrix += np.diag(1 - matrix.sum(axis=1))
    study = {
        "kind": "discrete-metropolis",
        "states": {"from": 0, "to": 255},
        "target": target.tolist(),
        "proposal": tallywalk.table("proposal.csv", proposal),
        "current_state": "rows",
        "chains": 2**18,
        "steps": 2000,
    }
    return against_peers(name, tallywalk, study, on_matrix(matrix, 64, 2000))


def million_states(name: str, tallywalk: Tallywalk) -> Row:
    size, steps = 10**6, 1000
    target = np.exp(-((np.arange(size) / 3e5) ** 2))

    def walk(count: int, weights: Array) -> tuple[Array, Array]:
        visits = np.zeros(size, np.int64)
        states = np.zeros(count, np.uint64)
        counter, half = np.uint64(0), np.uint64(32)
        for first in range(0, count, TOGETHER):
            group = states[first : first + TOGETHER]
            for _ in range(steps):
                for chain in range(len(group)):
                    counter += np.uint64(1)
                    bits = random_bits(counter)
                    state, proposed = group[chain], (bits >> half) * np.uint64(size) >> half
                    accepted = np.uint32(bits) * 2.0**-32 * weights[state] < weights[proposed]
                    state += (proposed - state) * np.uint64(accepted)
                    group[chain] = state
                    visits[state] += 1
        return states, visits

    compiled = numba.njit(walk, fastmath=True)
    study = {
        "kind": "discrete-metropolis",
        "states": {"from": 0, "to": size - 1},
        "log_likelihood": "-(theta/3e5)^2",
        "proposal": "uniform",
        "chains": 2**19,
        "steps": steps,
    }

    def sample(count: int) -> Array:
        return np.asarray(compiled(count, target)[0])

    return against_peers(name, tallywalk, study, {"numba": sample})


def comparisons() -> Iterator[tuple[str, Callable[[Tallywalk], Row]]]:
    for name, chains, steps in (("four states", 2**19, 2000), ("four long chains", 4, 25_000_000)):
        yield name, partial(lazy_walk, name, chains, steps)
    for name, compare in (
        ("256-state Metropolis", dense_metropolis),
        ("a million states", million_states),
    ):
        yield name, partial(compare, name)
