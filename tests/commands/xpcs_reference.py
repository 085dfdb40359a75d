"""XPCS written plainly from its equations, and files made by their documented layouts."""

import struct
from pathlib import Path

import h5py
import numpy as np
from harness import fccd

GEOMETRY = "--beam-x -30 --beam-y -10 --distance 4 --energy 7.35"


def write_imm(name, frames, numbers=None, start=1000):
    with Path(name).open("wb") as file:
        for number, frame in zip(range(len(frames)) if numbers is None else numbers, frames, strict=True):
            flat = frame.ravel()
            index = np.flatnonzero(flat)
            header = bytearray(1024)
            struct.pack_into("<ii", header, 0, 2, 6)
            struct.pack_into("<iii", header, 108, *frame.shape, 2)
            struct.pack_into("<d", header, 128, start + number * 0.01)
            struct.pack_into("<Iii", header, 152, len(index), 1, number)
            file.write(header + index.astype("<u4").tobytes() + flat[index].astype("<u2").tobytes())


def read_imm(name):
    """The frames of a sparse file, and their numbers."""
    data, frames, numbers = memoryview(Path(name).read_bytes()), [], []
    while data:
        shape = struct.unpack_from("<ii", data, 108)
        count, _, number = struct.unpack_from("<Iii", data, 152)
        frames.append(np.zeros(shape, np.uint16))
        frames[-1].flat[np.frombuffer(data, "<u4", count, 1024)] = np.frombuffer(data, "<u2", count, 1024 + 4 * count)
        numbers.append(number)
        data = data[1024 + 6 * count :]
    return np.array(frames), np.array(numbers)


def speckle(frames, shape, rate, mean=0.5, modes=4, seed=1):
    """Photon counts whose g2 is 1 + exp(-2 rate delay) / modes. `rate` may be an image."""
    random = np.random.default_rng(seed)
    memory = np.exp(-np.asarray(rate))
    field = random.normal(size=(2 * modes, *shape))
    images = []
    for _ in range(frames):
        images.append(random.poisson(mean * (field**2).mean(axis=0)))
        field = memory * field + np.sqrt(1 - memory**2) * random.normal(size=field.shape)
    return np.array(images, np.uint16)


def multi_tau(sums, present, dynamic, static, m=4):
    """Delays, g2, errors and pairs, from each step's sum of frames and how many are present in it."""
    sums = sums.reshape(len(sums), -1) * (present > 0)[:, None].astype(float)
    dynamic, static, counts, width, rows = dynamic.ravel(), static.ravel(), present.astype(float), 1, []
    while len(sums) > 1:
        for k in range(1 if width == 1 else m + 1, min(2 * m + 1, len(sums))):
            with np.errstate(all="ignore"):
                pairs = counts[:-k] @ counts[k:]
                both = (sums[:-k] * sums[k:]).sum(axis=0) / pairs
                past, future = counts[k:] @ sums[:-k] / pairs, counts[:-k] @ sums[k:] / pairs
                own = np.where(past * future != 0, both / (past * future), 0)
                g2, errors = [], []
                for label in range(1, dynamic.max() + 1):
                    bins = [static == each for each in np.unique(static[dynamic == label])]
                    parts = np.array([both[p].mean() / (past[p].mean() * future[p].mean()) for p in bins])
                    parts = parts[np.isfinite(parts)]
                    pixels = own[dynamic == label]
                    g2.append(parts.mean() if parts.size else np.nan)
                    errors.append(pixels.std(ddof=1) / np.sqrt(pixels.size) if parts.size else np.nan)
            rows.append((k * width, g2, errors, pairs))
        even = len(sums) // 2 * 2
        sums, counts, width = sums[:even:2] + sums[1:even:2], counts[:even:2] + counts[1:even:2], 2 * width
    return [np.array(column) for column in zip(*rows, strict=True)]


def two_time(frames, dynamic, static, label):
    pixels, bins = frames[:, dynamic == label].astype(float), static[dynamic == label]
    with np.errstate(all="ignore"):
        for each in np.unique(bins):
            pixels[:, bins == each] /= pixels[:, bins == each].mean(axis=1, keepdims=True)
        pixels = np.nan_to_num(pixels)
        means = pixels.mean(axis=1)
        return pixels @ pixels.T / pixels.shape[1] / np.outer(means, means)


def clusters(image, seed, sums, size):
    """The sum at each seed, where of two equal neighbours the first wins."""
    found = np.zeros_like(image)
    for row, column in np.argwhere((image >= seed[0]) & (image < seed[1])):
        near = image[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].ravel()
        if near.size == 9 and near.argmax() == 4 and sums[0] <= (total := np.sort(near)[-size:].sum()) < sums[1]:
            found[row, column] = total
    return found


class Results:
    def __init__(self, path):
        self.data = {}
        with h5py.File(path) as file:
            file.visititems(lambda name, item: self.data.update({name: item[()]} if hasattr(item, "shape") else {}))
        self.delays, self.g2, self.errors = (
            self[f"xpcs/multitau/{name}"] for name in ("delay_list", "normalized_g2", "normalized_g2_err")
        )
        self.labels = self["xpcs/qmap/dynamic_roi_map"], self["xpcs/qmap/static_roi_map"]

    def __getitem__(self, name):
        return self.data[name]

    def fit(self, name):
        return self[f"fccd/fit/{name}"]

    def assert_correlates(self, sums, present=None, m=4):
        present = np.ones(len(sums)) if present is None else present
        delays, g2, errors, pairs = multi_tau(sums, present, *self.labels, m)
        assert np.array_equal(self.delays, delays)
        assert np.array_equal(self["fccd/pairs"], pairs)
        np.testing.assert_allclose(self.g2, g2, rtol=0, atol=1e-9)
        np.testing.assert_allclose(self.errors, errors, rtol=0, atol=1e-9)


def correlate(words, out="r_results.hdf"):
    done = fccd(f"xpcs {words} --out {out} --overwrite")
    results = Results(out)
    results.summary, results.log = done.summary, done.log
    return results
