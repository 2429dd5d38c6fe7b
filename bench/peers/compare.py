"""Prints a Markdown table of tallywalk's time beside its peers' on the same work."""

import argparse
import os
from importlib.metadata import version
from pathlib import Path

import birth_death
import chains
import fits
import networks
import posteriors
import references
import samplers
from measure import Row, Tallywalk


def line(row: Row) -> str:
    (best, least), *others = sorted(row.peers.items(), key=lambda peer: peer[1])
    rest = ", ".join(f"{name} {seconds / row.ours:.0f}" for name, seconds in others)
    return f"| {row.workload} | {row.ours:.3f} | {best} | {least / row.ours:.1f} | {rest} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--match", default="", help="run the workloads whose names hold this")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    tallywalk = Tallywalk(arguments.program)

    print("| workload | tallywalk, CPU s | best peer | its time over ours | the others' |")
    print("| --- | --- | --- | --- | --- |")
    for group in (birth_death, networks, chains, samplers, posteriors, references, fits):
        for name, compare in group.comparisons():
            if arguments.match in name:
                print(line(compare(tallywalk)), flush=True)
    peers = Path(__file__).with_name("requirements.txt").read_text().split()
    print("\n" + ", ".join(f"{peer} {version(peer)}" for peer in peers))


if __name__ == "__main__":
    main()
