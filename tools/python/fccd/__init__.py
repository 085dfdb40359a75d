"""FastCCD runs, XPCS, Laue, mosaics and volumes, on the engine of the fccd command.

Each command is a function whose keywords are its flags, and which returns its summary. The classes and the other
functions work on NumPy arrays.
"""

from fccd._arrays import Filter as Filter
from fccd._arrays import Reducer as Reducer
from fccd._arrays import correlate as correlate
from fccd._arrays import filter_array as filter_array
from fccd._commands import *  # noqa: F403
from fccd._core import Correlation as Correlation
from fccd._core import Error as Error
from fccd._core import Frame as Frame
from fccd._core import Image as Image
from fccd._core import InputError as InputError
from fccd._core import Run as Run
from fccd._core import __version__ as __version__
from fccd._core import laue_maps as laue_maps
from fccd._job import LossWarning as LossWarning
