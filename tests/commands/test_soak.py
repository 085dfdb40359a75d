"""A few seconds of the soak, and a check that its audit can fail."""

import subprocess
import sys
from pathlib import Path

from harness import FCCD, ROOT


def soak(programs, mishaps):
    words = [programs, "0", "--seed=2", "--longest=2", f"--only={mishaps}", f"--folder={Path.cwd()}"]
    return subprocess.run([sys.executable, "-m", "tools.soak", *words], cwd=ROOT, capture_output=True, text=True)


def test_the_daemon_comes_through_a_few_mishaps():
    done = soak(Path(FCCD).parent, "packet-faults,disk-taken")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "no wrong pixel" in done.stdout


def test_a_daemon_with_a_threshold_a_little_off_fails_the_audit():
    Path("fccd").write_text(f'#!/bin/sh\n[ "$1" = serve ] && set -- "$@" --sigma 3.99\nexec {FCCD} "$@"\n')
    Path("fccd").chmod(0o755)
    done = soak(Path.cwd(), "user-stops")
    assert done.returncode == 1
    assert "has the wrong pixels" in done.stderr
