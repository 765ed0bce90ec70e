"""Checks that a wheel may be passed on: it has only known libraries, none under the GPL, with licences.

python packaging/check_wheel.py WHEEL
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

MANIFEST = json.loads(Path(__file__).with_name("vcpkg.json").read_text())
LIBRARIES = [entry if isinstance(entry, str) else entry["name"] for entry in MANIFEST["dependencies"]]
LIBRARIES += ["nanobind", "robin-map"]

# The files that a wheel may bundle. Each belongs to one of LIBRARIES; the others are linked statically.
BUNDLED = re.compile(r"lib(deflate|jpeg|Lerc|lzma|png16|sharpyuv|tiff|utf8proc|webp|yaml|z|zstd)[-.]")
BINARY_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ")

# JBIG-KIT comes unasked, through libtiff. These texts give it away even if it is linked statically.
JBIG_MARKS = (b"jbg_dec_init", b"Multistrip images not supported in decoder")


def faults(wheel: ZipFile) -> Iterator[str]:
    licences = {}
    for name in wheel.namelist():
        path, content = PurePosixPath(name), wheel.read(name)
        if path.parent.match("*.dist-info/licenses/libraries"):
            licences[path.stem] = content
        if not content.startswith(BINARY_STARTS):
            continue
        if path.name.split(".")[0] not in ("_core", "mendfield") and not BUNDLED.match(path.name):
            yield f"{path}: its licence is not known"
        if any(mark in content for mark in JBIG_MARKS):
            yield f"{path}: it uses JBIG-KIT, which is under the GPL"
    for library in LIBRARIES:
        if not licences.get(library):
            yield f"the licence of {library} is missing"


if __name__ == "__main__":
    with ZipFile(sys.argv[1]) as opened:
        sys.exit("\n".join(faults(opened)) or None)
