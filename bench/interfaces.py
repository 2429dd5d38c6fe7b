"""Times a large study through Python and through the command line, on one thread.

Usage: PYTHONPATH=build/python python bench/interfaces.py build/tallywalk
tallywalk-bench has the same study from C++ and C, as interface/*.
"""

import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tallywalk

STUDY = Path(__file__).parents[1] / "examples" / "logistic.toml"
SIZE = "trajectories=150000"
ROUNDS = 5


def cpu_seconds(action: Callable[[], object]) -> float:
    def used() -> float:
        owners = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        return sum(use.ru_utime + use.ru_stime for use in map(resource.getrusage, owners))

    start = used()
    action()
    return used() - start


def main(program: str) -> None:
    command = [
        program,
        "run",
        str(STUDY),
        "--json",
        "--backend=cpu",
        "--threads=1",
        f"--set={SIZE}",
    ]
    model = tallywalk.CellModel("linear", varying=["lambda", "mu"])
    rates = dict.fromkeys(model.varying, np.linspace(0.9, 1.1, 1_000_000))
    actions: dict[str, Callable[[], object]] = {
        "command line": lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL),
        "Python": lambda: tallywalk.run(STUDY, overrides=[SIZE], backend="cpu", threads=1),
        "advance from Python, 1e7 events": lambda: tallywalk.advance(
            model, np.full(1_000_000, 10), rates, t0=0, t1=0.5, first_cell=0, step=0, threads=1
        ),
    }
    rounds = [[cpu_seconds(action) for action in actions.values()] for _ in range(ROUNDS)]
    for name, best in zip(actions, np.min(rounds, axis=0), strict=True):
        print(f"{name}: {best:.4f} CPU seconds, best of {ROUNDS}")


if __name__ == "__main__":
    main(sys.argv[1])
