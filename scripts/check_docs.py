#!/usr/bin/env python3
"""Runs every example, and the studies, commands and Python in the docs. Checks their links too.

Run it from the project's root. It works in a scratch copy of examples/.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

PAGES = [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]
# A study with a sample size, or of a kind that chooses one, is run. Any other is only solved.
SAMPLED = r'^(trajectories|chains|kind = "(fit|metropolis|gibbs)")'
# These build or install, which CI does anyway.
NOT_RUN = ("make", "pip", "bench/")
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
}


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page: Path) -> Iterator[str]:
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: the link to {file}#{anchor} is broken"


def commands(scratch: Path) -> Iterator[str]:
    """Shell commands for `scratch`. Writes the files that each needs just before it."""
    skipped = NOT_RUN if (scratch / "build/tallywalk-mpi").exists() else (*NOT_RUN, "mpirun")
    for example in sorted(Path("examples").glob("*.toml")):
        sampled = re.search(SAMPLED, example.read_text(), re.MULTILINE)
        yield f"tallywalk {'run' if sampled else 'exact'} {example}"
    for page in PAGES:
        names = iter(re.findall(r"Save this as `(.+?)`", page.read_text()))
        for study in blocks(page, "toml"):
            if study.startswith("kind"):
                name = next(names, f"{page.stem}.toml")
                (scratch / name).write_text(study)
                yield f"tallywalk run {name}"
        for block in blocks(page, "sh"):
            lines = block.replace("\\\n", " ").splitlines()
            yield from (line for line in lines if not line.startswith(skipped))
        if (script := "".join(blocks(page, "python"))) and (
            scratch / "build/python/tallywalk"
        ).exists():
            (scratch / "snippets.py").write_text(script)
            yield f"{sys.executable} snippets.py"


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    faults = [fault for page in PAGES for fault in broken_links(page)]
    environment = os.environ | LOCAL_MPI
    environment |= {"PATH": f"{build}:{os.environ['PATH']}", "PYTHONPATH": str(build / "python")}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in (scratch, scratch / "examples"):
            shutil.copytree("examples", folder, dirs_exist_ok=True)
        (scratch / "build").symlink_to(build)
        for command in commands(scratch):
            ended = subprocess.run(
                command, shell=True, cwd=scratch, env=environment, capture_output=True, text=True
            )
            if ended.returncode != 0:
                faults.append(f"{command}: status {ended.returncode}\n{ended.stderr}")
    print("\n".join(faults) or "The examples and the docs' commands run.")
    return min(len(faults), 1)


if __name__ == "__main__":
    sys.exit(main())
