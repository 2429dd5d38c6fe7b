"""Posteriors that are hard to sample, with their true means and sds, or with none if improper."""

import math
import statistics
from collections.abc import Callable, Sequence
from random import Random

from random_studies import Study, decades

Truth = dict[str, tuple[float, float]]
Case = tuple[Study, Truth | None]
POSITIVE = [0, math.inf]


def target(formula: str, variables: Sequence[str], **keys: object) -> Study:
    return {"kind": "metropolis", "variables": list(variables), "log_density": formula, **keys}


def mixed(
    log_weights: Sequence[float], means: Sequence[float], variances: Sequence[float]
) -> tuple[float, float]:
    """The mean and sd of a mixture."""
    top = max(log_weights)
    weights = [math.exp(value - top) for value in log_weights]
    mean = statistics.fmean(means, weights)
    squares = [(m - mean) ** 2 + v for m, v in zip(means, variances, strict=True)]
    return mean, math.sqrt(statistics.fmean(squares, weights))


def line(random: Random) -> Case:
    """A regression on calendar years or time stamps, in any unit, from a far start."""
    offset, unit = random.choice([0, 2000, 1e6]), decades(random, -8, 8)
    count = random.choice([12, 60, 400])
    x = [offset + 10 * k / count for k in range(count)]
    y = [unit * (1.5 + 0.8 * (at - offset) + random.gauss(0, 2)) for at in x]
    slope = statistics.linear_regression(x, y).slope
    squares = (count - 1) * (statistics.variance(y) - slope**2 * statistics.variance(x))
    study = target(
        "sum(-log(s) - ((y - a - b*x)/s)^2/2) - log(s)",
        "abs",
        data={"x": x, "y": y},
        bounds={"s": POSITIVE},
    )
    sd = math.sqrt(squares / (count - 4) / ((count - 1) * statistics.variance(x)))
    return study, {"b": (slope, sd)}


def correlated(random: Random) -> Case:
    """An autoregression whose variables have any scales and offsets."""
    count, rho = random.choice([2, 8, 40]), 1 - decades(random, -4, 0)
    names = [f"x{k}" for k in range(count)]
    sds = [decades(random, -6, 6) for _ in names]
    means = [sd * random.choice([0, decades(random, 0, 5)]) for sd in sds]
    z = [f"(({name} - {mean})/{sd})" for name, mean, sd in zip(names, means, sds, strict=True)]
    steps = " + ".join(f"({z[k]} - {rho}*{z[k - 1]})^2" for k in range(1, count))
    study = target(f"-{z[0]}^2/2 - ({steps})/{2 * (1 - rho**2)}", names)
    return study, dict(zip(names, zip(means, sds, strict=True), strict=True))


def centred_groups(random: Random) -> Case:
    """Like the eight schools, in the form whose posterior is a funnel."""
    count, spread = random.choice([4, 8, 20]), random.choice([0, 4, 15])
    errors = [random.uniform(9, 18) for _ in range(count)]
    rows = [(5 + random.gauss(0, math.hypot(spread, error)), error) for error in errors]
    terms = " + ".join(
        f"((t{k} - mu)/tau)^2 + (({y} - t{k})/{error})^2" for k, (y, error) in enumerate(rows)
    )
    study = target(
        f"-(mu/5)^2/2 - (tau/10)^2/2 - {count}*log(tau) - ({terms})/2",
        ["mu", "tau", *(f"t{k}" for k in range(count))],
        bounds={"tau": POSITIVE},
    )
    taus = [(k + 0.5) / 20 for k in range(1600)]
    log_weights, centres, variances = [], [], []
    for tau in taus:
        weighted = [(y, 1 / (tau**2 + error**2)) for y, error in rows]
        precision = 1 / 25 + sum(w for _, w in weighted)
        centre = sum(y * w for y, w in weighted) / precision
        misfit = sum(w * y**2 - math.log(w) for y, w in weighted) - precision * centre**2
        log_weights.append(-(misfit + math.log(precision) + (tau / 10) ** 2) / 2)
        centres.append(centre)
        variances.append(1 / precision)
    truth = {"mu": mixed(log_weights, centres, variances)}
    return study, truth | {"tau": mixed(log_weights, taus, [0] * len(taus))}


def funnel(random: Random) -> Case:
    sd, names = random.choice([1, 2, 3]), [f"x{k}" for k in range(random.choice([1, 4, 9]))]
    squares = " + ".join(f"{name}^2" for name in names)
    formula = f"-(v/{sd})^2/2 - {len(names) / 2}*v - ({squares})*exp(-v)/2"
    return target(formula, ["v", *names]), {"v": (0, sd), "x0": (0, math.exp(sd**2 / 4))}


def mass_at_a_bound(random: Random) -> Case:
    shape, a, b = (decades(random, -1.3, 0.5) for _ in range(3))
    study = target(
        f"{shape - 1}*log(x) - x + {a - 1}*log(p) + {b - 1}*log(1 - p)",
        "xp",
        bounds={"x": POSITIVE, "p": [0, 1]},
    )
    beta = (a / (a + b), math.sqrt(a * b / (a + b + 1)) / (a + b))
    return study, {"x": (shape, math.sqrt(shape)), "p": beta}


def banana(random: Random) -> Case:
    width = decades(random, -1.3, 0)
    study = target(f"-x^2/2 - ((y - x^2)/{width})^2/2", "xy")
    return study, {"x": (0, 1), "y": (1, math.sqrt(2 + width**2))}


def heavy_tails(random: Random) -> Case:
    freedom, sigma = random.choice([2.5, 3, 5, 10]), random.uniform(0.3, 2)
    if random.random() < 0.5:
        study = target(f"-{(freedom + 1) / 2}*log1p(x^2/{freedom})", "x")
        return study, {"x": (0, math.sqrt(freedom / (freedom - 2)))}
    study = target(f"-log(x) - (log(x)/{sigma})^2/2", "x", bounds={"x": POSITIVE})
    mean = math.exp(sigma**2 / 2)
    return study, {"x": (mean, mean * math.sqrt(math.expm1(sigma**2)))}


def edges(random: Random) -> Case:
    """A corner, a jump and a wall, with no bounds."""
    rate = decades(random, -1, 1)
    formula, mean, sd = random.choice(
        [
            (f"if(x > 0, -{rate}*x, -inf)", 1 / rate, 1 / rate),
            (f"if(abs(x) < {rate}, 0, -inf)", 0, rate / math.sqrt(3)),
            (f"-{rate}*abs(x)", 0, math.sqrt(2) / rate),
            ("if(x > 0, -floor(x), -inf)", 0.5 + 1 / (math.e - 1), 1.002),
        ]
    )
    return target(f"{formula} - y^2/2", "xy"), {"x": (mean, sd), "y": (0, 1)}


def two_peaks(random: Random) -> Case:
    """Both peaks lie within the pilot's search, and `initial` is in the first."""
    gap, width = random.uniform(1, 7), decades(random, -1.5, 0)
    weight = decades(random, -1.5, 0.5)
    formula = f"log(exp(-2*x^2)/0.5 + {weight / width}*exp(-((x - {gap})/{width})^2/2)) - y^2/2"
    truth = mixed([0, math.log(weight)], [0, gap], [0.25, width**2])
    return target(formula, "xy", initial={"x": 0, "y": 0}), {"x": truth}


def improper(random: Random) -> Case:
    data = {"x": [-2, -1, 1, 2], "y": [0, 0, 1, 1]}
    studies = [
        target(f"-(a + {decades(random, -3, 3)}*b)^2/2 - c^2/2", "abc"),
        target("sum(y*b*x - log1p(exp(b*x)))", "b", data=data),
        target("-log(s) - s - a^2/2", "sa", bounds={"s": POSITIVE}),
        target("-log1p(abs(a)) - b^2/2", "ab"),
        target("-(a*b - 1)^2/2", "ab"),
    ]
    return random.choice(studies), None


FAMILIES: list[Callable[[Random], Case]] = [
    line,
    correlated,
    centred_groups,
    funnel,
    mass_at_a_bound,
    banana,
    heavy_tails,
    edges,
    two_peaks,
    improper,
]
# Half of the runs use the defaults. The others have sizes or moves that may be too poor.
SETTINGS: list[Study] = [
    *[{}] * 5,
    {"chains": 4, "steps": 2000},
    {"chains": 1024, "steps": 200},
    {"chains": 32, "warmup": 0, "steps": 100},
    {"proposal": "tuned", "chains": 64, "steps": 4000},
    {"proposal": {"scale": 0.3}, "chains": 64, "steps": 4000},
]


def numbered_case(number: int) -> tuple[str, Case]:
    """A case and the name of its family, as a pure function of its number."""
    family = FAMILIES[number % len(FAMILIES)]
    study, truth = family(Random(number))
    setting = SETTINGS[number // len(FAMILIES) % len(SETTINGS)]
    return family.__name__, (study | setting | {"seed": number, "reference": False}, truth)
