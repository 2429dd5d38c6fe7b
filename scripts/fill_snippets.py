#!/usr/bin/env python3
"""Usage: scripts/fill_snippets.py FOLDER. Makes a CMake project there of the docs' compiled code.

The frames in tests/snippets name each block as @PAGE.LANGUAGE.NUMBER@, and all must be named.
"""

import re
import sys
from pathlib import Path

from check_docs import PAGES, blocks

LANGUAGES = ("c", "cmake", "cpp", "cuda", "fortran")


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    unused = {
        f"@{page.stem}.{language}.{number}@": block
        for page in PAGES
        for language in LANGUAGES
        for number, block in enumerate(blocks(page, language), 1)
    }
    for frame in Path("tests/snippets").glob("*.in"):
        text = re.sub(r"@[\w.-]+@", lambda name: unused.pop(name[0]), frame.read_text())
        (folder / frame.stem).write_text(text)
    if unused:
        sys.exit(f"tests/snippets has no place for {', '.join(unused)}")


if __name__ == "__main__":
    main()
