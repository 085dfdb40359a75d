"""One job of volume.py in SciPy or SimpleITK. Prints its seconds, file to file, without Python's start.

usage: volume_peers.py PEER JOB
"""

import importlib
import itertools
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tifffile

Array = np.ndarray[Any, Any]
Jobs = dict[str, Callable[[Array], Array]]


def richardson_lucy(seen: Array, blur: Callable[[Array], Array]) -> Array:
    """For a symmetric PSF."""
    estimate = np.full(seen.shape, seen.mean(), np.float32)
    for _ in range(10):
        estimate *= blur(seen / np.maximum(blur(estimate), 1e-12))
    return estimate


def scipy_jobs() -> Jobs:
    ndimage, fft = (importlib.import_module(f"scipy.{name}") for name in ("ndimage", "fft"))
    real = {"mode": "nearest", "output": np.float32}

    def deconvolve(seen: Array, name: str) -> Array:
        psf = tifffile.imread(name)
        size = [fft.next_fast_len(n + m - 1, True) for n, m in zip(seen.shape, psf.shape, strict=True)]
        spectrum = fft.rfftn(psf, size)
        margins = [(m // 2, m // 2) for m in psf.shape]
        valid = tuple(slice(m - 1, m - 1 + n) for n, m in zip(seen.shape, psf.shape, strict=True))
        return richardson_lucy(
            seen, lambda x: fft.irfftn(fft.rfftn(np.pad(x, margins, "edge"), size) * spectrum, size)[valid]
        )

    def edge(volume: Array) -> Array:
        return np.asarray(np.sqrt(sum(ndimage.sobel(volume, axis, **real) ** 2 for axis in range(3))))

    return {
        "median": lambda v: ndimage.median_filter(v, 3, mode="nearest"),
        "median5": lambda v: ndimage.median_filter(v, 5, mode="nearest"),
        "minimum": lambda v: ndimage.minimum_filter(v, 3, mode="nearest"),
        "maximum": lambda v: ndimage.maximum_filter(v, 3, mode="nearest"),
        "mean": lambda v: ndimage.uniform_filter(v, 3, **real),
        "gaussian": lambda v: ndimage.gaussian_filter(v, 2, **real),
        "sharpen": lambda v: v + (v - ndimage.gaussian_filter(v, 2, **real)),
        "edge": edge,
        "separable": lambda v: richardson_lucy(
            v, lambda x: ndimage.gaussian_filter(x, (1, 1.5, 1.5), radius=(2, 3, 3), **real)
        ),
        "small": lambda v: deconvolve(v, "small.tif"),
        "large": lambda v: deconvolve(v, "large.tif"),
    }


def simpleitk_jobs() -> Jobs:
    itk = importlib.import_module("SimpleITK")
    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)

    def on(dtype: type, job: Callable[[Any], Any]) -> Callable[[Array], Array]:
        return lambda volume: itk.GetArrayFromImage(job(itk.GetImageFromArray(volume.astype(dtype, copy=False))))

    def deconvolve(name: str) -> Callable[[Array], Array]:
        return on(np.float32, lambda v: itk.RichardsonLucyDeconvolution(v, itk.ReadImage(name), 10))

    return {
        "median": on(np.uint16, lambda v: itk.Median(v, [1] * 3)),
        "median5": on(np.uint16, lambda v: itk.Median(v, [2] * 3)),
        "minimum": on(np.uint16, lambda v: itk.GrayscaleErode(v, [1] * 3, itk.sitkBox)),
        "maximum": on(np.uint16, lambda v: itk.GrayscaleDilate(v, [1] * 3, itk.sitkBox)),
        "mean": on(np.float32, lambda v: itk.Mean(v, [1] * 3)),
        "gaussian": on(np.float32, lambda v: itk.SmoothingRecursiveGaussian(v, 2)),
        "sharpen": on(np.float32, lambda v: itk.UnsharpMask(v, [2] * 3, 1)),
        "edge": on(np.float32, itk.SobelEdgeDetection),
        "separable": deconvolve("small.tif"),
        "small": deconvolve("small.tif"),
        "large": deconvolve("large.tif"),
    }


def align(fft: Any) -> None:
    """FFT NCC by slabs in floats, padded only for the shifts that are searched, and reading only the overlap."""
    radius, nominal, margin = np.array([5, 25, 25]), 435, 25
    first = tifffile.memmap("t0.tif")[..., nominal - margin :]
    second = tifffile.memmap("t1.tif")[..., : first.shape[2]]
    shifts = [np.arange(-r, r + 1) + centre for r, centre in zip(radius, (0, 0, margin), strict=True)]

    def sums(values: Array, sign: int) -> Array:
        table = np.pad(values.cumsum(0, dtype=float).cumsum(1).cumsum(2), (1, 0))
        ends = [np.clip([sign * d, sign * d + n], 0, n) for d, n in zip(shifts, values.shape, strict=True)]
        corners = itertools.product((0, 1), repeat=3)
        return np.asarray(
            sum((-1) ** (3 - z - y - x) * table[np.ix_(ends[0][z], ends[1][y], ends[2][x])] for z, y, x in corners)
        )

    for start in range(0, len(first), 32):
        a, b = (tile[start : start + 32].astype(np.float32) for tile in (first, second))
        a, b = a - a.mean(), b - b.mean()
        size = [fft.next_fast_len(n + int(d.max()), True) for n, d in zip(a.shape, shifts, strict=True)]
        products = fft.irfftn(fft.rfftn(a, size) * fft.rfftn(b, size).conj(), size)[np.ix_(*shifts)]
        z, y, x = np.ix_(*(n - abs(d) for n, d in zip(a.shape, shifts, strict=True)))
        count, sa, sb = z * y * x, sums(a, 1), sums(b, -1)
        variances = (sums(a * a, 1) - sa**2 / count) * (sums(b * b, -1) - sb**2 / count)
        ncc = (products - sa * sb / count) / np.sqrt(variances)
        assert (np.unravel_index(ncc.argmax(), ncc.shape) - radius).tolist() == [3, 5, -7]


if __name__ == "__main__":
    jobs = scipy_jobs() if sys.argv[1] == "SciPy" else simpleitk_jobs()
    begin = time.perf_counter()
    if sys.argv[2] == "align":
        align(sys.modules["scipy.fft"])
    else:
        tifffile.imwrite("peer.tif", jobs[sys.argv[2]](tifffile.imread("in.tif")))
    print(time.perf_counter() - begin)
