"""The tests run against the `mendfield` that Python imports and the command that is on PATH."""

import subprocess

import pytest


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in `tmp_path`, which becomes the current folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, **popen):
        command = ["mendfield", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, **popen)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def refusal(cli, tmp_path):
    """Runs a command that must fail with one line and leave no new file, and returns that line."""

    def run(*arguments, status=1, **popen):
        before = set(tmp_path.rglob("*"))
        result = cli(*arguments, status=status, **popen)
        assert set(tmp_path.rglob("*")) == before
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        return line

    return run
