"""Writes inputs for `fccd warp` and reads its outputs, with other programs than fccd."""

from pathlib import Path

import numpy as np
import tifffile
import zarr
from harness import fccd


def noise(shape, dtype=np.uint16, seed=0):
    """Over the whole range of the type."""
    random = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.floating):
        return random.normal(0, 1000, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def write_landmarks(moving, fixed, name="points.csv"):
    rows = [[f"Pt-{i}", "true", *map(repr, row)] for i, row in enumerate(np.hstack([moving, fixed]).tolist())]
    Path(name).write_text("".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows))


def copy(source, out="copy.ome.tif", words="", status=0):
    """Through the identity warp."""
    corners = np.array([[0, 0], [20, 0], [0, 20]])
    write_landmarks(corners, corners, "same.csv")
    return fccd(f"warp {source} --points same.csv --point-unit pixel --degree 1 --out {out} {words}", status)


def pixels(name):
    """The largest level, without its axes of length one."""
    return np.squeeze(zarr.open_group(name, mode="r")["0"][...] if name.endswith(".zarr") else tifffile.imread(name))
