"""The lists of libraries agree, system calls stay in one file, and the wheel's check finds what it is for."""

import json
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[2]
NEEDS = (ROOT / "cmake/Dependencies.cmake").read_text().partition("if(MENDFIELD_TESTS)")[0]
NEEDS += (ROOT / "cmake/Codecs.cmake").read_text()


@pytest.mark.parametrize(
    ("manager", "name"),
    [
        ("APT", "scripts/setup"),
        ("APT", "docs/install.md"),
        ("BREW", "docs/install.md"),
        ("CONDA", "environment.yml"),
    ],
)
def test_every_library_of_the_build_is_listed(manager, name):
    needed = set(re.findall(rf"\b{manager} ([\w.-]+)", NEEDS))
    assert len(needed) > 10
    assert needed - set(re.findall(r"\w[\w.-]*", (ROOT / name).read_text())) == set()


def test_vcpkg_builds_every_library_with_the_parts_that_we_include():
    entries = json.loads((ROOT / "packaging/vcpkg.json").read_text())["dependencies"]
    ports = {entry["name"]: entry.get("features", []) for entry in entries if isinstance(entry, dict)}
    ports |= {entry: [] for entry in entries if isinstance(entry, str)}
    renamed = {"eigen": "eigen3", "jpeg-turbo": "libjpeg-turbo", "libtiff": "tiff"}
    needed = {renamed.get(name, name) for name in re.findall(r"\bBREW ([\w.-]+)\)", NEEDS)} - {"python"}
    assert needed <= set(ports)
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.*"))
    assert set(re.findall(r"#include <hwy/(\w+)/", sources)) == set(ports["highway"])


def test_only_one_file_includes_the_system_s_headers():
    system = re.compile(r"#include <(sys/\w+|dlfcn|fcntl|io|malloc|pthread|sched|unistd|windows)\.h>")
    sources = [
        path for folder in ("src", "include", "python/bindings") for path in (ROOT / folder).rglob("*.*")
    ]
    assert [path.name for path in sources if system.search(path.read_text())] == ["platform.cpp"]


def test_a_wheel_needs_every_licence_and_no_library_under_the_gpl(tmp_path):
    def check(files):
        with ZipFile(tmp_path / "a.whl", "w") as wheel:
            for name, content in files.items():
                wheel.writestr(name, content)
        command = [sys.executable, ROOT / "packaging/check_wheel.py", tmp_path / "a.whl"]
        result = subprocess.run(command, capture_output=True, text=True)
        assert (result.returncode == 0) == (result.stderr == "")
        return result.stderr

    files = {"mendfield/_core.abi3.so": b"\x7fELF", "mendfield.libs/libtiff-1f2e.so.6": b"\x7fELF"}
    missing = re.findall(r"the licence of (\S+) is missing", check(files))
    assert {"nanobind", "openexr", "tiff"} <= set(missing)
    files |= {f"mendfield-1.dist-info/licenses/libraries/{name}.txt": "Terms" for name in missing}
    assert check(files) == ""
    assert "libexif-1.so: its licence is not known" in check(
        files | {"mendfield.libs/libexif-1.so": b"\x7fELF"}
    )
    assert "under the GPL" in check(files | {"mendfield/_core.abi3.so": b"\x7fELF jbg_dec_init"})
