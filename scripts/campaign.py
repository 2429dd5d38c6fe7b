#!/usr/bin/env python3
"""Runs random studies. None may fail, and their p-values may be no smaller than chance allows.

With --posteriors it runs hard posteriors instead, and counts the wrong runs that pass as plausible
and the right ones that fail.
"""

import argparse
import json
import math
import subprocess
import sys
from collections import Counter
from typing import Any

from hard_posteriors import Truth, numbered_case
from random_studies import Study, numbered_study

# Each of the five counts of small p-values is tested at this level.
LEVEL = 1e-4
# At most this share of all runs on hard posteriors may be both wrong and plausible.
MOST_WRONG_PASSES = 0.01


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def study_text(study: Study) -> str:
    return "".join(f"{key} = {toml(value)}\n" for key, value in study.items())


def run(program: str, study: Study) -> subprocess.CompletedProcess[str]:
    command = [program, "run", "/dev/stdin", "--json", "--backend", "cpu", "--threads", "1"]
    return subprocess.run(
        command, input=study_text(study), capture_output=True, text=True, check=False
    )


def verdict_of(program: str, study: Study) -> dict[str, Any]:
    ended = run(program, study)
    if ended.returncode not in (0, 3):
        return {"status": "failed", "reason": f"status {ended.returncode}, {ended.stderr.strip()}"}
    return dict(json.loads(ended.stdout)["verdict"])


def poisson_tail(count: int, mean: float) -> float:
    """The chance of `count` or more, which bounds the binomial's."""
    terms = (math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(count))
    return 1 - math.fsum(terms)


def is_right(result: dict[str, Any], truth: Truth | None) -> bool:
    """Whether each mean is within a tenth of an sd of the truth, and each sd within a tenth."""
    empirical = result["empirical"]
    found = dict(
        zip(result["variables"], zip(empirical["mean"], empirical["sd"], strict=True), strict=True)
    )
    return truth is not None and all(
        None not in found[name]
        and abs(found[name][0] - mean) < 0.1 * sd
        and abs(found[name][1] - sd) < 0.1 * sd
        for name, (mean, sd) in truth.items()
    )


def judge(program: str, study: Study, truth: Truth | None) -> tuple[str, str]:
    """How a run on a hard posterior ended, and the program's reason."""
    ended = run(program, study)
    if ended.returncode not in (0, 3):
        is_expected = truth is None and "improper" in ended.stderr
        return "wrong, failed" if is_expected else "error", ended.stderr.strip()
    result = json.loads(ended.stdout)
    convergence = result["convergence"]
    outcome = f"{'right' if is_right(result, truth) else 'wrong'}, {convergence['status']}"
    return outcome, convergence.get("reason", "")


def check_posteriors(program: str, numbers: range) -> bool:
    outcomes: dict[str, Counter[str]] = {"defaults": Counter(), "other settings": Counter()}
    for number in numbers:
        family, (study, truth) = numbered_case(number)
        outcome, reason = judge(program, study, truth)
        outcomes["other settings" if "chains" in study else "defaults"][outcome] += 1
        if outcome not in ("right, plausible", "wrong, failed"):
            print(f"case {number} ({family}): {outcome}: {reason}", flush=True)
    for settings, counts in outcomes.items():
        print(f"{settings}: {dict(sorted(counts.items()))}")
    total = sum(outcomes.values(), Counter())
    return total["error"] == 0 and total["wrong, plausible"] <= MOST_WRONG_PASSES * len(numbers)


def check_verdicts(program: str, numbers: range) -> bool:
    statuses: Counter[str] = Counter()
    p_values = []
    for number in numbers:
        family, study = numbered_study(number)
        verdict = verdict_of(program, study)
        statuses[verdict["status"]] += 1
        if verdict.get("p_value") is not None:
            p_values.append(verdict["p_value"])
        if verdict["status"] != "agrees":
            print(f"study {number} ({family}): {verdict}", flush=True)

    print(dict(statuses))
    fair = statuses["failed"] == 0 and len(p_values) > len(numbers) / 2
    for level in (1e-1, 1e-2, 1e-3, 1e-4, 1e-8):
        count, allowed = sum(p <= level for p in p_values), level * len(p_values)
        print(f"p <= {level:g}: {count}, where chance allows about {allowed:.3g}")
        fair = fair and poisson_tail(count, allowed) > LEVEL
    return fair


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, help="by default 3500, or 500 with --posteriors")
    parser.add_argument("--posteriors", action="store_true", help="run the hard posteriors")
    parser.add_argument("--show", action="store_true", help="print the first study and stop")
    arguments = parser.parse_args()
    first, posteriors = arguments.first, arguments.posteriors
    if arguments.show:
        print(study_text(numbered_case(first)[1][0] if posteriors else numbered_study(first)[1]))
        return 0
    numbers = range(first, first + (arguments.count or (500 if posteriors else 3500)))
    check = check_posteriors if posteriors else check_verdicts
    return 0 if check(arguments.program, numbers) else 1


if __name__ == "__main__":
    sys.exit(main())
