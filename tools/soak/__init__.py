"""The soak: run after run at the paper's rates, each with a mishap, and an audit of every file. See docs/soak.md."""

import sys
from pathlib import Path

# It drives the daemon as the tests do, and shares their NumPy model of the camera.
sys.path.append(str(Path(__file__).parents[2] / "tests/commands"))
