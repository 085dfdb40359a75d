"""The calls on arrays that take settings as keywords."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from fccd import _core
from fccd._job import Path, Text, as_text, as_texts

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class Filter:
    """A function of yours as a step of `volume_filter` or `filter_array`.

    It gets a block with a halo of `reach` voxels (one number, or z, y, x), and returns an array of the same shape, of
    which the halo is dropped. It must look no further than `reach`. The result is stored as `dtype`, by default the
    type that it was given.
    """

    def __init__(
        self,
        function: Callable[[NDArray[Any]], NDArray[Any]],
        reach: int | Sequence[int],
        dtype: DTypeLike | None = None,
    ) -> None:
        self.function, self.reach, self.dtype = function, reach, dtype

    def compiled(self) -> _core.Filter:
        import numpy as np

        sample = None if self.dtype is None else np.zeros((1, 1), self.dtype)
        return _core.Filter(lambda block: np.ascontiguousarray(self.function(block)), as_text(self.reach), sample)


class Reducer(_core.Reducer):
    """The reduction of `replay`, with its settings, for single images. `dark` is a dark file or a run file."""

    def __init__(self, dark: Path, **settings: Text) -> None:
        super().__init__(dark, as_texts(settings))


def correlate(frames: NDArray[Any], labels: NDArray[Any] | None = None, **settings: Text) -> _core.Correlation:
    """The analysis of `xpcs`, with its settings, for an array of frames. One with NaN in a bin counts as missing.

    `labels` gives each pixel's bin, from 1, in place of a qmap. Without `frame_time`, delays are in frames.
    """
    return _core.correlate(frames, as_texts(settings), labels)


def filter_array(array: NDArray[Any], *, filters: Sequence[Filter] = (), **settings: Text) -> NDArray[Any]:
    """The filters of `volume_filter`, with its settings, for a stack or an image in memory."""
    result: NDArray[Any] = _core.filter_array(array, as_texts(settings), [each.compiled() for each in filters])
    return result
