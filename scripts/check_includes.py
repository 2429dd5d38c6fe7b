#!/usr/bin/env python3
"""Checks that each folder includes only the layers that docs/architecture.md allows it.

Run it from the project's root. Headers that are reached through other headers count too.
"""

import functools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Rule(NamedTuple):
    """No file whose path begins with a match of `files` may include a match of `forbidden`."""

    files: str
    forbidden: str


# This matches the folders of all kinds, on the host and among the kernels.
KIND = r"(host/kinds/|kernels/(?!lanes/|random/|program/|cuda/)\w+/)"
KIND_INTERFACE = r"include/tallywalk/(birth_death|finite_chain|fit|reactions|samplers)"
INSTALLED = r"(include/|kernels/(lanes|random|\w+/step)/)"

RULES = [
    Rule(INSTALLED, rf"(?!{INSTALLED})"),
    Rule("kernels/", "host/(?!base/)"),
    Rule("kernels/(lanes|random|program|cuda)/", KIND),
    Rule("host/base/", "host/(?!base/)"),
    Rule("host/(formula|numerics|stats)/", "host/(?!base/|formula/|numerics/|stats/)"),
    Rule("host/(formula|numerics|stats|io|schedule)/", KIND),
    Rule("host/(formula|numerics|stats|io)/", KIND_INTERFACE),
    Rule("host/io/", "host/schedule/"),
    Rule("host/schedule/", "host/io/"),
    Rule("host/(io|schedule|kinds)/", "host/(batch|bindings|cli|mpi)/"),
    Rule(r"host/kinds/\w+/(model|input)/", r"host/kinds/\w+/(reference|sampling|output)/"),
    Rule(r"host/kinds/\w+/reference/", r"host/kinds/\w+/(sampling|output)/"),
    Rule(r"host/kinds/\w+/reference/", r"kernels/\w+/(step/\w+\.inl|cpu/|cuda/)"),
    Rule(r"host/kinds/\w+/sampling/", r"host/kinds/\w+/(reference|output)/"),
    Rule(r"host/kinds/\w+/output/", r"host/kinds/\w+/(reference|sampling)/"),
]


@functools.cache
def direct_includes(file: str) -> list[str]:
    """The project's own headers that `file` names. Generated ones are left out."""
    found = []
    for name in re.findall(r'^#include "(.+)"', Path(file).read_text(), re.MULTILINE):
        candidates = (Path(file).parent / name, Path(name), Path("include", name))
        found += [os.path.relpath(path.resolve()) for path in candidates if path.is_file()][:1]
    return found


def all_includes(file: str) -> set[str]:
    reached: set[str] = set()
    pending = [file]
    while pending:
        new = set(direct_includes(pending.pop())) - reached
        reached |= new
        pending += new
    return reached


def violations() -> Iterator[str]:
    sources = (path for top in ("host", "include", "kernels") for path in Path(top).rglob("*.*"))
    for file in sorted(map(str, sources)):
        rules = [rule for rule in RULES if re.match(rule.files, file)]
        for header in sorted(all_includes(file)):
            if any(re.match(rule.forbidden, header) for rule in rules):
                yield f"{file} may not include {header}"


def main() -> int:
    faults = list(violations())
    print("\n".join(faults) or "Every include keeps to its layer.")
    return min(len(faults), 1)


if __name__ == "__main__":
    sys.exit(main())
