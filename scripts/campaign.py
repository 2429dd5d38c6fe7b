#!/usr/bin/env python3
"""Runs random studies. None may fail, and their p-values may be no smaller than chance allows."""

import argparse
import json
import math
import subprocess
import sys
from collections import Counter
from typing import Any

from random_studies import Study, numbered_study

# Each of the five counts of small p-values is tested at this level.
LEVEL = 1e-4


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def study_text(study: Study) -> str:
    return "".join(f"{key} = {toml(value)}\n" for key, value in study.items())


def verdict_of(program: str, study: Study) -> dict[str, Any]:
    command = [program, "run", "/dev/stdin", "--json", "--backend", "cpu", "--threads", "1"]
    ended = subprocess.run(
        command, input=study_text(study), capture_output=True, text=True, check=False
    )
    if ended.returncode not in (0, 3):
        return {"status": "failed", "reason": f"status {ended.returncode}, {ended.stderr.strip()}"}
    return dict(json.loads(ended.stdout)["verdict"])


def poisson_tail(count: int, mean: float) -> float:
    """The chance of `count` or more, which bounds the binomial's."""
    terms = (math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(count))
    return 1 - math.fsum(terms)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=3500)
    parser.add_argument("--show", action="store_true", help="print the first study and stop")
    arguments = parser.parse_args()
    if arguments.show:
        print(study_text(numbered_study(arguments.first)[1]))
        return 0

    statuses: Counter[str] = Counter()
    p_values = []
    for number in range(arguments.first, arguments.first + arguments.count):
        family, study = numbered_study(number)
        verdict = verdict_of(arguments.program, study)
        statuses[verdict["status"]] += 1
        if verdict.get("p_value") is not None:
            p_values.append(verdict["p_value"])
        if verdict["status"] != "agrees":
            print(f"study {number} ({family}): {verdict}", flush=True)

    print(dict(statuses))
    fair = statuses["failed"] == 0 and len(p_values) > arguments.count / 2
    for level in (1e-1, 1e-2, 1e-3, 1e-4, 1e-8):
        count, allowed = sum(p <= level for p in p_values), level * len(p_values)
        print(f"p <= {level:g}: {count}, where chance allows about {allowed:.3g}")
        fair = fair and poisson_tail(count, allowed) > LEVEL
    return 0 if fair else 1


if __name__ == "__main__":
    sys.exit(main())
