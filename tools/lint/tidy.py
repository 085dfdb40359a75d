"""Runs clang-tidy on every source file, and remembers which ones passed.

usage: tidy.py BUILD_FOLDER [SOURCE_OR_FOLDER...]

A file is checked again when it, a header of ours that it includes, its flags, the checks or the environment change.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "fccd/tidy"


def with_headers(source: Path) -> list[Path]:
    found = [source]
    for file in found:
        included = (ROOT / name for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE))
        found += [header for header in included if header.exists() and header not in found]
    return found


def passes(entry: dict[str, str], build: str) -> bool:
    source = Path(entry["file"])
    inputs = [
        *with_headers(source),
        *ROOT.glob(".clang-tidy"),
        *ROOT.glob("tests/.clang-tidy"),
        ROOT / "environment.yml",
    ]
    contents = entry["command"].replace(str(ROOT), "").encode() + b"".join(file.read_bytes() for file in inputs)
    mark = PASSED / hashlib.sha256(contents).hexdigest()
    if not mark.exists():
        done = subprocess.run(["clang-tidy", "--quiet", "-p", build, source], capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
            return False
        mark.touch()
    return True


def main() -> None:
    build = sys.argv[1]
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    ours = [entry for entry in entries if not Path(entry["file"]).is_relative_to(Path(build).resolve())]
    if chosen := [Path(name).resolve() for name in sys.argv[2:]]:
        ours = [entry for entry in ours if any(Path(entry["file"]).is_relative_to(path) for path in chosen)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda entry: passes(entry, build), ours)).count(False)
    print(f"clang-tidy: {len(ours) - failures} of {len(ours)} files are clean")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
