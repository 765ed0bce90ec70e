"""Checks the includes below src/ against src/LAYERS, and that each folder has its namespace."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path


def read_layers(source: Path) -> dict[str, list[str]]:
    """Each folder's headers of record, with the folders in their order."""
    rows = (line.partition("#")[0].split() for line in (source / "LAYERS").read_text().splitlines())
    return {row[0]: row[1:] for row in rows if row}


def faults(source: Path) -> Iterator[str]:
    layers = read_layers(source)
    order = list(layers)
    for path in sorted(path for path in source.rglob("*") if path.suffix in (".h", ".cpp", ".cu")):
        name, text = path.relative_to(source), path.read_text()
        folder = name.parts[0]
        if folder not in layers:
            yield f"{name}: its folder is not in LAYERS"
            continue
        for used, header in re.findall(r'^#include "(\w+)/(.+)"', text, re.MULTILINE):
            if used in (folder, "mendfield"):
                continue
            if used not in order[: order.index(folder)]:
                yield f"{name}: {used}/{header} is not in a folder above {folder}"
            elif not any(fnmatch(header, pattern) for pattern in layers[used]):
                yield f"{name}: {used}/{header} is not a header of record"
        for space in re.findall(r"^namespace mendfield::(?:inline )?(\w+)", text, re.MULTILINE):
            if space != folder:
                yield f"{name}: it opens the namespace {space}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
