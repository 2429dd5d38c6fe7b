#!/usr/bin/env python3
"""Usage: compare_builds.py COMMAND COMMAND. Runs the examples, at a small size, with two builds.

Their verdicts must be the same. So must their counts, for the samplers that promise that. The
means of the others may differ by chance.
"""

import json
import math
import shlex
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

REAL_VALUED = ("metropolis", "gibbs", "fit")
# Means and variances are rounded from long doubles, whose width depends on the processor.
ROUNDING = 1e-14
MOST_STANDARD_ERRORS = 6
# This one takes several minutes under an emulator.
LEFT_OUT = Path("examples/survey.toml")


def results(command: str, example: Path) -> list[Any]:
    """The result of an example, or of each point of its sweep."""
    study = tomllib.loads(example.read_text())
    if study["kind"] in REAL_VALUED:
        sizes = ["--set", "chains=32", "--set", "steps=500"]
    else:
        sizes = ["--set", f"{'chains' if 'chains' in study else 'trajectories'}=2000"]
    options = ["--json", "--backend", "cpu", "--threads", "1", *sizes]
    ended = subprocess.run(
        [*shlex.split(command), "run", example, *options], stdout=subprocess.PIPE, check=False
    )
    result = json.loads(ended.stdout)
    return list(result.get("points", [result]))


def differences(a: Any, b: Any, path: str) -> Iterator[str]:
    if isinstance(a, dict) and isinstance(b, dict) and a.keys() == b.keys():
        for key in a:
            yield from differences(a[key], b[key], f"{path}.{key}")
    elif isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        for k, pair in enumerate(zip(a, b, strict=True)):
            yield from differences(pair[0], pair[1], f"{path}.{k}")
    elif a != b and not (type(a) is type(b) is float and math.isclose(a, b, rel_tol=ROUNDING)):
        yield f"{path} is {a!s:.40} and {b!s:.40}"


def compare(kind: str, a: Any, b: Any) -> tuple[bool, str]:
    """Whether two results agree as promised, and how."""
    if a["verdict"]["status"] != b["verdict"]["status"]:
        return False, f"the verdicts are {a['verdict']['status']} and {b['verdict']['status']}"
    first = next(differences(a["empirical"], b["empirical"], "empirical"), None)
    if first is None:
        return True, "identical"
    if kind not in REAL_VALUED:
        return False, first
    columns = [each["empirical"][key] for each in (a, b) for key in ("mean", "mean_se")]
    gap = max(abs(x - y) / math.hypot(s, t) for x, s, y, t in zip(*columns, strict=True) if s or t)
    return gap < MOST_STANDARD_ERRORS, f"means within {gap:.2g} standard errors"


def main() -> int:
    failed = False
    for example in sorted(set(Path("examples").glob("*.toml")) - {LEFT_OUT}):
        kind = tomllib.loads(example.read_text())["kind"]
        pairs = zip(*(results(command, example) for command in sys.argv[1:3]), strict=True)
        agree, how = min(compare(kind, a, b) for a, b in pairs)
        print(f"{example}: {how}" if agree else f"{example}: FAILED, {how}", flush=True)
        failed |= not agree
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
