"""Checks that the shared library exports the public names of the static libraries, and nothing else.

python scripts/check_exports.py BUILD
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# A function of the namespace, or a member or the type information of one of its classes. The public
# headers only name ModelContents.
PUBLIC = re.compile(
    r"mendfield::(?!ModelContents)([A-Z]\w*::)?[^:(]+\("
    r"|(typeinfo|typeinfo name|vtable) for mendfield::[A-Z]\w*$"
)


def symbols(kinds: str, *arguments: str | Path) -> set[str]:
    listing = subprocess.check_output(["nm", "--demangle", "--defined-only", *arguments], text=True)
    names = re.findall(rf"^\w+ [{kinds}] (.+)", listing, re.MULTILINE)
    return {re.sub(r"\[abi:\w+\]", "", name) for name in names}


def faults(build: Path) -> Iterator[str]:
    exported = symbols("A-Za-z", "--dynamic", build / "libmendfield.so")
    defined = symbols("T", build / "libmendfield.a", build / "src/libmendfield_io.a")
    yield from (f"not exported: {name}" for name in defined - exported if PUBLIC.match(name))
    yield from (f"not public: {name}" for name in exported if not PUBLIC.match(name))
    if "typeinfo for mendfield::InvalidInput" not in exported:
        yield "a program could not catch InvalidInput"


if __name__ == "__main__":
    sys.exit("\n".join(sorted(faults(Path(sys.argv[1])))) or None)
