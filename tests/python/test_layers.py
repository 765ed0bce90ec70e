"""The check of the folders' order finds each kind of fault."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "scripts/check_layers.py"


@pytest.mark.parametrize(
    ("file", "text", "fault"),
    [
        ("high/a.cpp", '#include "low/public.h"\nnamespace mendfield::high {}', ""),
        ("low/a.cpp", '#include "high/public.h"', "is not in a folder above low"),
        ("high/a.cpp", '#include "low/private.h"', "is not a header of record"),
        ("high/a.h", "namespace mendfield::low {}", "opens the namespace low"),
        ("new/a.h", "", "is not in LAYERS"),
    ],
)
def test_faults_are_named(tmp_path, file, text, fault):
    (tmp_path / "LAYERS").write_text("low public.h\nhigh public.h\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(text)
    run = subprocess.run([sys.executable, CHECK, tmp_path], capture_output=True, text=True)
    assert run.returncode == bool(fault)
    assert fault in run.stderr
