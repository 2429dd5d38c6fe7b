"""Times tallywalk and its peers in CPU seconds, and checks that their answers agree."""

import json
import math
import resource
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Study = dict[str, Any]
# Runs that many trajectories or chains, and returns where each ended.
Sampler = Callable[[int], Array]
T = TypeVar("T")

ROUNDS = 3
LEAST_SECONDS = 0.4


@dataclass
class Row:
    """CPU seconds for the same work."""

    workload: str
    ours: float
    peers: dict[str, float]


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(action: Callable[[], T], rounds: int = ROUNDS) -> tuple[float, T]:
    """The least time of several runs, which leaves out any compilation. A slow action runs once."""
    best = math.inf
    for _ in range(rounds):
        start = cpu_seconds()
        answer = action()
        best = min(best, cpu_seconds() - start)
        if best > 10:
            break
    return best, answer


def require(agrees: bool, what: str) -> None:
    if not agrees:
        raise SystemExit(f"the answers differ: {what}")


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)


class Tallywalk:
    """The whole command on one thread: start-up, reading, reference, verdict and output."""

    def __init__(self, program: Path) -> None:
        self.program = program
        self.scratch = tempfile.TemporaryDirectory()

    def table(self, name: str, values: Array, header: str = "") -> str:
        path = Path(self.scratch.name) / name
        np.savetxt(path, values, "%.17g", ",", header=header, comments="")
        return str(path)

    def command(self, *words: str) -> tuple[float, Any]:
        command = [str(self.program), *words, "--json"]
        seconds, ended = timed(lambda: subprocess.run(command, capture_output=True, check=False))
        require(ended.returncode == 0, f"{words} gave status {ended.returncode}: {ended.stderr!r}")
        return seconds, json.loads(ended.stdout)

    def study(self, verb: str, study: Study) -> tuple[float, Any]:
        path = Path(self.scratch.name) / "study.toml"
        path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in study.items()))
        return self.command(verb, str(path), "--backend", "cpu", "--threads", "1")


def time_peers(peers: dict[str, Sampler], size: int, mean: float, sd: float) -> dict[str, float]:
    """Each peer's time for `size` draws. A slow one runs fewer, and its time is scaled up."""
    times = {}
    for name, sampler in peers.items():
        count = min(size, 8)
        while True:
            seconds, ends = timed(lambda: sampler(count), 2)  # noqa: B023
            if seconds >= LEAST_SECONDS or count == size:
                break
            count = min(size, count * (8 if seconds < LEAST_SECONDS / 8 else 2))
        error = abs(float(np.mean(ends)) - mean) / (sd / math.sqrt(count))
        require(len(ends) == count and error < 5, f"{name} is {error:.1f} standard errors off")
        times[name] = seconds * size / count
    return times
