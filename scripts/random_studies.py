"""Valid studies of every kind that has a reference, over extreme scales, each quick to run."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

Study = dict[str, Any]


def decades(random: Random, low: float, high: float) -> float:
    return float(10 ** random.uniform(low, high))


def sample_size(random: Random, most: float) -> int:
    return max(2, int(decades(random, 0.5, math.log10(most))))


def observed(random: Random, birth: str, death: str, initial: Any, events: float) -> Study:
    """The rates are for a study that lasts until t = 1, and are moved to any unit of time."""
    unit = random.choice([1, decades(random, -3, 3), decades(random, -40, 40)])
    times = sorted({1.0, *(random.random() ** 3 for _ in range(random.choice([0, 2, 20])))})
    if random.random() < 0.3:
        first, count = random.choice([0, random.random()]), int(decades(random, 1.2, 2.5))
        times = [first + (1 - first) * k / count for k in range(count + 1)]
    return {
        "kind": "birth-death",
        "birth": f"({birth})/unit",
        "death": f"({death})/unit",
        "initial": initial,
        "times": [time * unit for time in times],
        "trajectories": sample_size(random, min(1e5, 1e7 / (events + 1) + 4)),
        "parameters": {"unit": unit},
    }


def random_start(random: Random, size: int) -> Any:
    mixed = {
        "states": [0, size, 2 * size + 1],
        "weights": [random.random(), 1, decades(random, -6, 0)],
    }
    return random.choice([size, size, {"poisson": size * 0.9}, mixed])


def linear(random: Random) -> Study:
    death = random.choice([0, decades(random, -6, 1.5)])
    birth = max(0, death + random.choice([0, 1e-9, random.uniform(-5, 3)]))
    arrivals = random.choice([0, decades(random, -6, 3)])
    method = random.choice(["events", "direct"])
    size = int(decades(random, 0, 3 if method == "events" else 9))
    events = (size + arrivals) * (1 + birth + death) * 20 if method == "events" else 50
    start = random_start(random, size)
    return observed(random, f"{birth}*n + {arrivals}", f"{death}*n", start, events) | {
        "method": method
    }


def nonlinear(random: Random) -> Study:
    size, r, d = int(decades(random, 0.3, 3)), decades(random, -1, 1.3), decades(random, -1, 1.3)
    birth, death = random.choice(
        [
            (f"max(0, {r}*n*(1 - n/{size * random.choice([1, 1.37])}))", f"{d}*n"),
            (f"{r}*n*exp(-n/{size})", f"{d}*n"),
            (f"{r * size}", f"{d}*min(n, {size})"),
            (f"{r}*n + 0.1", f"{d}*n + {r}*n^2/{size}"),
            (f"{r * size}*(1 + cos(n))", f"{d * size}*sqrt(n)/(1 + sqrt(n))"),
        ]
    )
    start = random_start(random, random.randint(1, size))
    study = observed(random, birth, death, start, 5 * size * (r + d))
    return study | random.choice([{}, {}, {"stop_at": 0}, {"stop_at": [size // 3, size + 1]}])


def changing(random: Random) -> Study:
    begin, length = random.random() * 0.9, decades(random, -6, -1)
    shape = random.choice(
        [
            f"1 + sin({decades(random, 0, 1.7)}*t/unit)",
            f"(t > {begin}*unit)*(t < {begin + length}*unit)/{length}",
            f"exp(-{decades(random, -1, 2)}*t/unit)",
            "2*t/unit",
        ]
    )
    size = int(decades(random, 0, 2))
    birth = random.choice([f"{size}*({shape})", f"n*({shape})/(1 + n/{size})"])
    return observed(random, birth, f"{decades(random, -1, 0.7)}*n", size, 100 * size)


def random_reaction(random: Random, size: int, timed: bool) -> str:
    """No reaction makes more than it takes but at a bounded rate, so no population explodes."""
    a, b, c = (random.choice("ABC") for _ in range(3))
    k = decades(random, -1, 1)
    equation, rate = random.choice(
        [
            (f"{a} -> {b}", f"{k}*{a}"),
            (f"{a} ->", f"{k}*{a}"),
            (f"-> {a}", f"{k * size}"),
            (f"{a} + {b} -> {c}", f"{k / size}*{a}*{b}"),
            (f"2 {a} -> {b}", f"{k / size}*{a}*({a} - 1)"),
            (f"-> {a}", f"{k * size}/(1 + ({b}/{size})^2.5)"),
            (f"-> {random.choice(['geometric(2)', 'poisson(3)'])} {a}", f"{k}"),
            (f"binomial({a}, 0.3) {a} -> {b}", f"{k}*({a} > 0)"),
            (f"{a} ->", f"{decades(random, 3, 12)}*{a}*({b} == 0)"),
        ]
    )
    shapes = ["1", "1 + sin(9*t/unit)", "2*(t > 0.4*unit)", f"exp(-{c}*t/unit/{size})"]
    return f"{equation} @ scale*({random.choice(shapes) if timed else 1})*{rate}/unit"


def reactions(random: Random) -> Study:
    size, timed = int(decades(random, 0, 2.5)), random.random() < 0.3
    unit = random.choice([1, decades(random, -3, 3), decades(random, -40, 40)])
    lines = [random_reaction(random, size, timed) for _ in range(random.randint(1, 6))]
    outcomes = {"top": "highest(A)", "area": "integral(B)", "gone": "first(C == 0)"}
    extras: list[Study] = [
        {"triggers": [f"A > {size}: A = floor(A/2)", "t >= 0.5*unit: B = C"]},
        {"stop_when": f"B > {size}"},
        {"outcomes": outcomes | {"end": "last(A + B)"}},
        {"outcomes": outcomes, "given": f"top > {size // 2}"},
        {"define": ["gap = A - B/3"]},
        {"uncertain": ["scale ~ lognormal(0, 0.5)"]},
    ]
    study = {
        "kind": "reactions",
        "reactions": [*lines, "C -> A + 0 B @ C/unit"],
        "initial": {name: random.randint(0, size) for name in "ABC"},
        "times": sorted({unit, *(unit * random.random() for _ in range(random.choice([0, 5])))}),
        "trajectories": sample_size(random, 3e4 / size),
        "parameters": {"unit": unit, "scale": 1},
    }
    for extra in extras:
        study |= extra if random.random() < 0.2 else {}
    return study


def stochastic_matrix(random: Random, size: int) -> list[list[float]]:
    density, spread = random.choice([1, 0.5, 2 / size]), random.choice([1, 4, 12])
    rows = []
    for _ in range(size):
        row = [decades(random, -spread, 0) * (random.random() < density) for _ in range(size)]
        row[random.randrange(size)] += decades(random, -spread, 0)
        rows.append([weight / math.fsum(row) for weight in row])
    return rows


def chain_sizes(random: Random) -> Study:
    steps = int(decades(random, 0, 3.5))
    warmup = random.choice([0, int(decades(random, 0, 3))])
    return {
        "chains": sample_size(random, min(1e5, 1e7 / (steps + warmup))),
        "warmup": warmup,
        "steps": steps,
    }


def markov_chain(random: Random) -> Study:
    matrix = stochastic_matrix(random, int(decades(random, 0.31, 1.9)))
    return {"kind": "markov-chain", "matrix": matrix, "current_state": "rows"} | chain_sizes(random)


def discrete_metropolis(random: Random) -> Study:
    size = int(decades(random, 0.31, 3.3))
    centre, width = random.uniform(0, size), size * decades(random, -2, 0.5)
    proposals: list[Study] = [
        {"proposal": "uniform"},
        {"proposal": {"width": random.randint(1, size)}},
    ]
    if size < 60:
        proposals.append({"proposal": stochastic_matrix(random, size), "current_state": "rows"})
    study = {
        "kind": "discrete-metropolis",
        "states": {"from": 1, "to": size},
        "log_likelihood": f"{random.choice([0, -1e6, 800])} - abs((theta - {centre})/{width})^1.5",
        "initial": random.choice([1, "stationary"]),
    }
    return study | random.choice(proposals) | chain_sizes(random)


def real_sizes(random: Random) -> Study:
    """Long enough to converge, because these chains are compared with their target."""
    steps = int(decades(random, 2, 3.3))
    return {
        "chains": max(8, sample_size(random, 2e6 / (1000 + steps))),
        "warmup": 1000,
        "steps": steps,
    }


def metropolis(random: Random) -> Study:
    scale = random.choice([1, decades(random, -6, 6), decades(random, -60, 60)])
    centre = scale * random.choice([0, decades(random, 0, 7)])
    z, shape = f"((x - {centre})/{scale})", decades(random, 0, 1.5)
    positive = {"bounds": {"x": [centre, math.inf]}}
    density, keys = random.choice(
        [
            (f"-{z}^2/2", {}),
            (f"-abs({z}) - 1e6", {}),
            (f"-{z}^4 + {z}^2", {}),
            (f"{shape}*log({z}) - {z}", positive),
            (f"-{z}", positive),
        ]
    )
    study = {
        "kind": "metropolis",
        "variables": ["x"],
        "log_density": density,
        "initial": {"x": centre + scale},
    }
    return study | keys | real_sizes(random)


def gibbs(random: Random) -> Study:
    count, rho = random.randint(2, 5), random.uniform(-0.2, 0.9)
    sd = [random.choice([1, decades(random, -30, 30)]) for _ in range(count)]
    study = {
        "kind": "gibbs",
        "variables": [f"x{k}" for k in range(count)],
        "mean": [spread * random.choice([0, decades(random, 0, 6)]) for spread in sd],
        "covariance": [
            [a * b * (1 if i == j else rho) for j, b in enumerate(sd)] for i, a in enumerate(sd)
        ],
        "initial": "stationary",
    }
    return study | real_sizes(random)


FAMILIES: list[Callable[[Random], Study]] = [
    linear,
    nonlinear,
    changing,
    markov_chain,
    discrete_metropolis,
    metropolis,
    gibbs,
    reactions,
]


def numbered_study(number: int) -> tuple[str, Study]:
    """A study and the name of its family, as a pure function of its number."""
    family = FAMILIES[number % len(FAMILIES)]
    return family.__name__, family(Random(number)) | {"seed": number}
