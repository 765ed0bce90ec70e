"""Compiles the files of a configured build with another compiler, and links nothing.

python scripts/recompile.py BUILD PATTERN COMPILER [FLAG...]

It takes the files whose object's path matches the regular expression PATTERN.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def compiles(entry: dict[str, str], compiler: list[str]) -> bool:
    words = shlex.split(entry["command"])
    kept = [word for word in words if word.startswith(("-D", "-I", "-W", "-std="))]
    kept += [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
    command = [*compiler, *kept, "-x", "c++", "-c", entry["file"], "-o", os.devnull]
    result = subprocess.run(command, cwd=entry["directory"], stderr=subprocess.PIPE, text=True)
    print(result.stderr, end="", file=sys.stderr)
    return result.returncode == 0


def main(build: str, pattern: str, *compiler: str) -> None:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    chosen = [
        entry for entry in entries if re.search(pattern, entry["command"].partition(" -o ")[2].split()[0])
    ]
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", 1))) as pool:
        passed = sum(pool.map(lambda entry: compiles(entry, list(compiler)), chosen))
    print(f"{compiler[0]} compiled {passed} of {len(chosen)} files")
    sys.exit(0 if 0 < passed == len(chosen) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
