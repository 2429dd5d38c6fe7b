#!/usr/bin/env python3
"""Plants one fault at a time in the sources, and requires the tests to catch it.

Run it from the project's root, on a built tree. It puts each file back as it was.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Fault(NamedTuple):
    what: str
    file: str
    right: str
    wrong: str
    tests: str


FAULTS = [
    Fault("swapped rates in the tables", "host/kinds/birth_death/sampling/float_rates.cpp",
          "{static_cast<float>(birth), static_cast<float>(death)}",
          "{static_cast<float>(death), static_cast<float>(birth)}", "birth_death"),
    Fault("a clock that runs 1% fast", "host/kinds/birth_death/sampling/event_tables.cpp",
          "(time - before) / rates_", "1.01 * (time - before) / rates_", "birth_death"),
    Fault("observations counted one time late",
          "host/kinds/birth_death/sampling/trajectory_worker.cpp",
          "changes[time].push_back", "changes[time + 1].push_back", "birth_death"),
    Fault("streams reused after 2^32 trajectories", "kernels/birth_death/cpu/events.cpp",
          "= pending.number_high", "= 0", "birth_death"),
    Fault("a Poisson start off by one", "host/kinds/birth_death/sampling/start_weights.cpp",
          "start.mean / static_cast<double>(j))",
          "start.mean / static_cast<double>(j + 1))", "birth_death"),
    Fault("no Hastings term in a finite chain", "host/kinds/finite_chain/sampling/chain_tables.cpp",
          "std::min(forward, back * ratio)", "std::min(forward, forward * ratio)", "finite_chain"),
    Fault("a warm-up one step too long", "host/kinds/finite_chain/sampling/chain_tables.cpp",
          ".warmup = ensemble.warmup,", ".warmup = ensemble.warmup + 1,", "finite_chain"),
    Fault("swapped rates in the closed form", "host/kinds/birth_death/reference/linear_law.cpp",
          "alpha_ = from_rate(mu);", "alpha_ = from_rate(lambda);", "birth_death"),
    Fault("swapped rates in the rate table",
          "host/kinds/birth_death/reference/rate_table.cpp",
          "low, part(birth), part(death),", "low, part(death), part(birth),", "birth_death"),
    Fault("no Hastings term on real variables", "kernels/mcmc/step/metropolis.inl",
          "gain = gain + log_ratio;", "", "mcmc"),
    Fault("a whole last leapfrog kick", "kernels/mcmc/step/hamiltonian.inl",
          "(left > 1 ? 1.0 : 0.5)", "1.0", "mcmc"),
    Fault("a mass-action rate that multiplies by its divisor",
          "host/kinds/reactions/sampling/products.cpp",
          "factors.constant /= part[1]", "factors.constant *= part[1]", "reactions"),
    Fault("a range lost on moving to a GPU", "host/schedule/task_runner.cpp",
          "claims.unsubmitted.add(claims.running);", "", "schedule"),
]  # fmt: skip

# Those tests pin counts, so they would catch any change, whether right or wrong.
FILTER = "--gtest_filter=-PinnedCounts.*"


def catchers(fault: Fault, build: str) -> list[str]:
    """The tests that fail while the fault is in place."""
    path = Path(fault.file)
    text = path.read_text()
    if text.count(fault.right) != 1:
        sys.exit(f"{fault.file} must hold {fault.right!r} exactly once")
    target = f"{fault.tests}_tests"
    try:
        path.write_text(text.replace(fault.right, fault.wrong))
        subprocess.run(
            ["cmake", "--build", build, "--target", target], check=True, capture_output=True
        )
        command = [f"{build}/tests/{target}", FILTER, "--gtest_brief=1", "--gtest_fail_fast"]
        output = subprocess.run(command, check=False, capture_output=True, text=True).stdout
    finally:
        path.write_text(text)
    return [line.split()[3] for line in output.splitlines() if line.startswith("[  FAILED  ]")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", default="build")
    build = parser.parse_args().build
    missed = 0
    for fault in FAULTS:
        failed = catchers(fault, build)
        print(f"{fault.what}: {'caught by ' + failed[0] if failed else 'MISSED'}", flush=True)
        missed += not failed
    return min(missed, 1)


if __name__ == "__main__":
    sys.exit(main())
