"""Scans with known answers, and a plain reference for the blend."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
import zarr
from scipy import ndimage


def tissue(rows, columns, seed=1):
    noise = np.random.default_rng(seed).standard_normal((rows, columns), np.float32)
    return 5000 + 3000 * ndimage.gaussian_filter(noise, 1.5) + 6000 * ndimage.gaussian_filter(noise, 6)


def beads(rows, columns, count, seed=1):
    rng = np.random.default_rng(seed)
    image = np.zeros((rows, columns), np.float32)
    image[rng.integers(rows, size=count), rng.integers(columns, size=count)] = rng.uniform(3e4, 1e5, count)
    return 500 + ndimage.gaussian_filter(image, 2)


@dataclass
class Scan:
    """Positions are x, y, and the tiles go row by row."""

    nominal: np.ndarray
    true: np.ndarray
    tiles: list

    @property
    def names(self):
        return [f"tile {i}.tif" for i in range(len(self.tiles))]

    def write(self, nominal=None, **options):
        Path("scan").mkdir(exist_ok=True)
        lines = ["dim = 2"]
        for name, tile, (x, y) in zip(
            self.names, self.tiles, self.nominal if nominal is None else nominal, strict=True
        ):
            tifffile.imwrite(f"scan/{name}", tile, **options)
            lines.append(f"{name}; ; ({x}, {y})")
        Path("scan/TileConfiguration.txt").write_text("\n".join(lines))
        return self

    def errors(self, summary):
        return distances(positions(summary), self.true)


def cut(image, grid=(4, 3), size=(256, 192), overlap=0.15, jitter=5, noise=0, seed=1, shading=1, slips=()):
    rng = np.random.default_rng(seed)
    cells = np.array([(column, row) for row in range(grid[1]) for column in range(grid[0])])
    nominal = cells * np.floor(np.array(size) * (1 - overlap)).astype(int)
    true = nominal + jitter + rng.integers(-jitter, jitter + 1, nominal.shape)
    for tile, slip in slips:
        true[tile] += slip
    tiles = [image[..., y : y + size[1], x : x + size[0]] * shading for x, y in true]
    tiles = [np.clip(np.rint(tile + rng.normal(0, noise, tile.shape)), 0, 65535).astype(np.uint16) for tile in tiles]
    return Scan(nominal, true, tiles)


def vignette(size):
    x, y = np.meshgrid(np.linspace(-1, 1, size[0]), np.linspace(-1, 1, size[1]))
    return 1 - 0.25 * (x * x + y * y) + 0.1 * x


def positions(summary):
    return np.array([(tile["x"], tile["y"]) for tile in summary["tiles"]])


def distances(found, true):
    offsets = found - true
    return np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1)


def pixels(path):
    return np.squeeze(tifffile.imread(path) if path.endswith(".tif") else zarr.open_array(f"{path}/0", mode="r")[...])


def blended(tiles, places, mode="feather"):
    rows, columns = tiles[0].shape
    u, v = np.meshgrid(np.arange(columns), np.arange(rows))
    feather = np.minimum(u + 1, columns - u) * np.minimum(v + 1, rows - v)
    places = places - places.min(axis=0)
    values, weights = np.zeros((2, len(tiles), places[:, 1].max() + rows, places[:, 0].max() + columns))
    for i, (x, y) in enumerate(places):
        values[i, y : y + rows, x : x + columns] = tiles[i]
        weights[i, y : y + rows, x : x + columns] = 1 if mode == "mean" else feather
    if mode == "max":
        return values.max(axis=0)
    if mode == "nearest":
        return np.take_along_axis(values, weights.argmax(axis=0)[None], axis=0)[0]
    return (values * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)


def corrected(tile, flat, offset):
    height = flat - offset
    gain = np.where(height < height.mean() / 100, 1, height.mean() / np.maximum(height, 1e-9))
    return (tile - offset) * gain + offset.mean()
