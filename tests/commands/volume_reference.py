"""Volume filters from their definitions, in SciPy and in double, and a way to run fccd's."""

import numpy as np
import tifffile
from harness import fccd
from images import pixels
from scipy import ndimage, signal


def save(name, volume, **options):
    tifffile.imwrite(name, volume, photometric="minisblack", **options)


def filtered(words, source="in.tif", out="out.tif"):
    fccd(f"volume filter {source} --out {out} --overwrite {words}")
    return pixels(out)


def refusal(words, status=2):
    return fccd(f"volume {words}", status).log


def assert_close(actual, expected):
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


def gaussian(volume, sigma):
    return ndimage.gaussian_filter(volume.astype(float), sigma, mode="nearest")


def median(volume, size):
    return ndimage.median_filter(volume, size, mode="nearest")


def edge(volume):
    return np.sqrt(sum(ndimage.sobel(volume.astype(float), axis, mode="nearest") ** 2 for axis in range(3)))


def gaussian_psf(sigmas, sides):
    z, y, x = (np.exp(-0.5 * ((np.arange(n) - n // 2) / sigma) ** 2) for sigma, n in zip(sigmas, sides, strict=True))
    return z[:, None, None] * y[:, None] * x


def richardson_lucy(volume, psf, iterations):
    def convolve(image, kernel):
        padded = np.pad(image, [(side // 2,) * 2 for side in kernel.shape], "edge")
        return signal.fftconvolve(padded, kernel / kernel.sum(dtype=float), "valid")

    psf = psf.astype(float)
    estimate = np.full(volume.shape, volume.mean())
    for _ in range(iterations):
        estimate *= convolve(volume / np.maximum(convolve(estimate, psf), 1e-12), psf[::-1, ::-1, ::-1])
    return estimate
