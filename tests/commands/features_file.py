"""Reads a result of fccd features by its documented layout, and says what it should hold."""

import warnings

import h5py
import numpy as np
from skimage.feature import local_binary_pattern


class Features:
    def __init__(self, path="f.h5", swmr=False):
        self.data = {}
        with h5py.File(path, "r", swmr=swmr) as file:
            file.visititems(self._keep)
        self.files = self["files"][: self["images"]]
        self.skipped = dict(zip(self["skipped/files"], self["skipped/reasons"], strict=True))

    def _keep(self, name, item):
        if isinstance(item, h5py.Dataset):
            self.data[name] = item.asstr()[()] if item.dtype == object else item[()]

    def __getitem__(self, name):
        return self.data[name]

    def rows(self, name, image):
        first, end = self[f"{name}_ptr"][image : image + 2]
        return self[name][first:end]

    def assert_same(self, other):
        assert self.data.keys() == other.data.keys()
        for name, values in self.data.items():
            assert np.array_equal(values, other[name]), name


def grey(image):
    image = np.asarray(image)
    if image.ndim == 2 or image.shape[2] < 3:
        return image.reshape(*image.shape[:2], -1)[..., 0]
    return np.round(0.299 * image[..., 0] + 0.587 * image[..., 1] + 0.114 * image[..., 2]).astype(image.dtype)


def codes(image, points=8, radius=1, method="uniform"):
    with warnings.catch_warnings(action="ignore"):  # of floating-point images
        return local_binary_pattern(image, points, radius, method).astype(int)


def histogram(image):
    return np.bincount(codes(grey(image)).ravel(), minlength=10) / grey(image).size
