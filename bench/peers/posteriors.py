"""Posteriors of simulated data, by the CPU time for 10,000 effective samples of the worst variable.

Every time includes the warm-up or the pilot. The peers' times leave out their compilation.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import arviz
import blackjax
import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpyro.infer.hmc import hmc

from measure import Array, Row, Study, Tallywalk, require, timed

SAMPLES = 10_000
WARMUP = 500


@dataclass
class Posterior:
    """A model for tallywalk, and its unconstrained log density. They share the first variable."""

    study: Study
    data: dict[str, Array]
    variables: int
    density: Callable[[Any], Any]
    # About how many draws each peer makes after its warm-up.
    draws: int = 50_000


def normal(x: Any, mean: Any, log_sd: Any) -> Any:
    return -0.5 * ((x - mean) * jnp.exp(-log_sd)) ** 2 - log_sd


def schools() -> Posterior:
    random = np.random.default_rng(1)
    sigma = random.uniform(9, 18, 8)
    y = random.normal(random.normal(5, 4, 8), sigma)

    def density(x: Any) -> Any:
        tau = jnp.exp(x[1])
        prior = -(x[0] ** 2) / 50 - jnp.log1p((tau / 5) ** 2) + x[1] - 0.5 * x[2:] @ x[2:]
        return prior + normal(y, x[0] + tau * x[2:], np.log(sigma)).sum()

    study = {
        "priors": ["mu ~ normal(0, 5)", "tau ~ cauchy(0, 5)", "z[school] ~ normal(0, 1)"],
        "likelihood": ["y ~ normal(mu + tau*z[school], sigma)"],
        "bounds": {"tau": [0, "inf"]},
    }
    return Posterior(study, {"school": np.arange(8), "y": y, "sigma": sigma}, 10, density)


def line() -> Posterior:
    random = np.random.default_rng(2)
    u = random.normal(100, 15, 434)
    y = random.normal(26 + 0.6 * u, 18)

    def density(x: Any) -> Any:
        prior = x[2] - jnp.log1p((jnp.exp(x[2]) / 2.5) ** 2)
        return prior + normal(y, x[0] + x[1] * u, x[2]).sum()

    study = {
        "priors": ["a ~ flat()", "b ~ flat()", "s ~ cauchy(0, 2.5)"],
        "likelihood": ["y ~ normal(a + b*u, s)"],
    }
    return Posterior(study, {"u": u, "y": y}, 3, density)


def mixture() -> Posterior:
    random = np.random.default_rng(3)
    y = random.normal(np.where(random.random(1000) < 0.6, -2.75, 2.85), 1)

    def density(x: Any) -> Any:
        # The second mean is the first plus exp(x[1]), which keeps them in order.
        means = jnp.array([x[0], x[0] + jnp.exp(x[1])])
        log_p, log_q = jax.nn.log_sigmoid(x[4]), jax.nn.log_sigmoid(-x[4])
        prior = (
            -(means @ means + jnp.exp(2 * x[2:4]).sum()) / 8 + x[1:4].sum() + 5 * (log_p + log_q)
        )
        parts = log_p + normal(y, means[0], x[2]), log_q + normal(y, means[1], x[3])
        return prior + jnp.logaddexp(*parts).sum()

    parts = "p/s1*exp(-((y - m1)/s1)^2/2) + (1 - p)/s2*exp(-((y - m2)/s2)^2/2)"
    study = {
        "priors": [f"{name} ~ normal(0, 2)" for name in ("m1", "m2", "s1", "s2")]
        + ["p ~ beta(5, 5)"],
        "bounds": {"s1": [0, "inf"], "s2": [0, "inf"]},
        "log_density": f"if(m1 < m2, sum(log({parts})), -inf)",
    }
    return Posterior(study, {"y": y}, 5, density, 25_000)


def logistic_regression() -> Posterior:
    random = np.random.default_rng(4)
    u = random.normal(size=(1000, 25))
    hit = 1.0 * (random.logistic(size=1000) < u @ (0.4 * (-1.0) ** np.arange(25)))

    def density(x: Any) -> Any:
        return -0.5 * x @ x + jax.nn.log_sigmoid((2 * hit - 1) * (u @ x)).sum()

    study = {
        "priors": [f"b{k} ~ normal(0, 1)" for k in range(25)],
        "likelihood": [f"hit ~ bernoulli(logistic({' + '.join(f'b{k}*u{k}' for k in range(25))}))"],
    }
    return Posterior(
        study, {**{f"u{k}": u[:, k] for k in range(25)}, "hit": hit}, 25, density, 25_000
    )


def groups() -> Posterior:
    random = np.random.default_rng(5)
    site = np.tile(np.arange(1000), 5)
    y = random.normal(random.normal(3, 2, 1000)[site], 1)

    def density(x: Any) -> Any:
        return -((x[1:] - x[0]) ** 2).sum() / 8 - ((y - x[1:][site]) ** 2).sum() / 2

    study = {
        "priors": ["mu ~ flat()", "a[site] ~ normal(mu, 2)"],
        "likelihood": ["y ~ normal(a[site], 1)"],
    }
    return Posterior(study, {"site": site, "y": y}, 1001, density, 10_000)


def with_nuts(posterior: Posterior) -> Any:
    """One chain, which warms up only once, and is what NUTS is fastest with on one core."""
    begin, step = hmc(lambda x: -posterior.density(x))
    dense = posterior.variables <= 5

    def run() -> jax.Array:
        start = jnp.zeros(posterior.variables)
        state = begin(start, WARMUP, dense_mass=dense, rng_key=jax.random.PRNGKey(1))
        _, draws = jax.lax.scan(
            lambda now, _: (step(now), now.z), state, None, WARMUP + posterior.draws
        )
        return jnp.asarray(draws[None, WARMUP:])

    return jax.jit(run)


def with_chees(posterior: Posterior, chains: int = 16) -> Any:
    def run() -> jax.Array:
        for_start, for_warmup, for_draws = jax.random.split(jax.random.key(1), 3)
        start = 0.1 * jax.random.normal(for_start, (chains, posterior.variables))
        adaptation = blackjax.chees_adaptation(
            posterior.density, chains, mass_matrix_estimation="diagonal"
        )
        (states, tuned), _ = adaptation.run(
            for_warmup, start, 0.05, optax.adam(0.025, 0, 0.95), WARMUP
        )
        kernel = jax.vmap(blackjax.dynamic_hmc(posterior.density, **tuned).step)

        def step(now: Any, key: jax.Array) -> Any:
            return kernel(jax.random.split(key, chains), now)[0], now.position

        keys = jax.random.split(for_draws, posterior.draws // chains)
        return jnp.swapaxes(jax.lax.scan(step, states, keys)[1], 0, 1)

    return jax.jit(run)


def compare(name: str, make: Callable[[], Posterior], tallywalk: Tallywalk) -> Row:
    posterior = make()
    columns = np.column_stack(list(posterior.data.values()))
    data = tallywalk.table("data.csv", columns, ",".join(posterior.data))
    seconds, result = tallywalk.study(
        "run", {"kind": "metropolis", "data": data, **posterior.study}
    )
    ours = result["empirical"]
    peers = {}
    for peer, sampler in {"NumPyro NUTS": with_nuts, "BlackJAX ChEES": with_chees}.items():
        compiled = sampler(posterior).lower().compile()
        spent, draws = timed(lambda: np.asarray(compiled()), 1)  # noqa: B023
        ess = [float(arviz.ess(draws[:, :, k], method="mean")) for k in range(posterior.variables)]
        error = np.hypot(ours["sd"][0] / np.sqrt(ess[0]), ours["mean_se"][0])
        require(abs(draws[:, :, 0].mean() - ours["mean"][0]) < 5 * error, f"{peer} on {name}")
        peers[peer] = spent * SAMPLES / min(ess)
    return Row(name, seconds * SAMPLES / min(ours["ess"]), peers)


def comparisons() -> Iterator[tuple[str, Callable[[Tallywalk], Row]]]:
    posteriors = {
        "eight schools": schools,
        "a line with an offset": line,
        "a mixture of 1,000 rows": mixture,
        "logistic regression, 1,000 by 25": logistic_regression,
        "1,000 groups": groups,
    }
    for name, make in posteriors.items():
        yield f"posterior: {name}", partial(compare, f"posterior: {name}", make)
