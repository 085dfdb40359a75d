"""The fccd program with a user's filters: python -m fccd._rank FILTERS.pickle volume filter ..."""

import pickle
import sys
from pathlib import Path

from fccd import _core

filters = pickle.loads(Path(sys.argv[1]).read_bytes())
sys.exit(_core.main(sys.orig_argv, len(sys.argv) - 2, [each.compiled() for each in filters]))
