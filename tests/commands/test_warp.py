"""`fccd warp` against the equations in NumPy, and SciPy's splines and sampling."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import FCCD, Background, fccd, wait_until
from images import noise, pixels, write_landmarks
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import map_coordinates

WARP = "warp in.tif --points points.csv --overwrite"
SCHEDULERS = ["odm", "sm", "atsp"]


def turned(shape, count=30, degrees=15, zoom=1.0, jitter=3.0, seed=1):
    """Moving and fixed points of a rotation about the centre, each a little off."""
    random = np.random.default_rng(seed)
    size = np.array(shape[::-1][:2])
    fixed = random.uniform(0, 1, (count, 2)) * size / max(zoom, 1)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    moving = (fixed - size / 2 / max(zoom, 1)) @ np.array([[cos, sin], [-sin, cos]]) * zoom + size / 2
    moving += random.normal(0, jitter, moving.shape)
    write_landmarks(moving, fixed)
    return moving, fixed


def places(rows, columns):
    return np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2).astype(float)


def weighted_fit(moving, fixed, at, degree, delta=1):
    offsets = fixed - at[:, None]
    x, y = np.moveaxis(offsets / 100, -1, 0)
    roots = (delta + (offsets**2).sum(-1))[..., None] ** -0.25
    design = np.stack([x**i * y**j for i in range(degree + 1) for j in range(degree + 1 - i)], axis=-1)
    q, r = np.linalg.qr(design * roots)
    return np.linalg.solve(r, q.swapaxes(1, 2) @ (moving * roots))[:, 0]


def least_memory(words):
    return int(re.search(r"--memory (\d+)MiB", fccd(f"{words} --memory 1MiB", status=2).log)[1])


@pytest.mark.parametrize("method", ["--degree 1", "", "--degree 3 --delta 400", "--method tps"])
def test_each_pixel_comes_from_within_a_tenth_of_a_pixel_of_the_equations(method):
    shape = (150, 270)
    at = places(*shape)
    tifffile.imwrite("in.tif", at.T.reshape(2, *shape).astype(np.float32) + 1)
    moving, fixed = turned(shape, count=25)
    summary = fccd(f"{WARP} --out out.tif {method}").summary
    if "tps" in method:
        expected = RBFInterpolator(fixed, moving, kernel="thin_plate_spline")(at)
        assert summary["largest_residual_px"] < 1e-6
    else:
        expected = weighted_fit(moving, fixed, at, *map(int, method.split()[1::2] or [2]))
    found = pixels("out.tif").reshape(2, -1).T - 1
    inside = ((expected > 0) & (expected < np.array(shape[::-1]) - 1)).all(axis=1)
    outside = ((expected < -0.6) | (expected > np.array(shape[::-1]) - 0.4)).any(axis=1)
    assert np.hypot(*(found - expected)[inside].T).max() < 0.05
    assert outside.any()
    assert (found[outside] == -1).all()


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "f4", "f8"])
def test_samples_as_scipy_does(dtype):
    image = noise((90, 120), np.dtype(dtype))
    tifffile.imwrite("in.tif", image, tile=(16, 32))
    # Sixteenths of a pixel, which the rounding of positions leaves alone.
    matrix, shift = np.array([[15, 5], [-3, 17]]) / 16, np.array([4.5, -11.25])
    fixed = np.array([[20, 20], [100, 20], [20, 70]])
    write_landmarks(fixed @ matrix + shift, fixed)
    x, y = (places(90, 120) @ matrix + shift).T
    inside = (x >= -0.5) & (x < 119.5) & (y >= -0.5) & (y < 89.5)
    for name, where in ("bilinear", [y, x]), ("nearest", np.floor([y + 0.5, x + 0.5])):
        fccd(f"{WARP} --out out.tif --degree 1 --interpolation {name}")
        expected = np.where(inside, map_coordinates(image.astype(float), where, order=1, mode="nearest"), 0)
        if image.dtype.kind == "f":
            np.testing.assert_allclose(pixels("out.tif").ravel(), expected, atol=1e-3)
        else:
            np.testing.assert_array_equal(pixels("out.tif").ravel(), np.rint(expected))


@pytest.mark.parametrize(
    ("dtype", "degrees", "zoom", "stored"),
    [
        ("u2", 15, 1, {"tile": (32, 48)}),
        ("f4", 170, 0.3, {"tile": (16, 16)}),
        ("u1", -80, 3, {"tile": (16, 16)}),
    ],
)
def test_the_pixels_depend_on_no_scheduler_rank_count_or_tile_size(dtype, degrees, zoom, stored):
    image = noise((2, 300, 417), np.dtype(dtype))
    turned(image.shape, degrees=degrees, zoom=zoom)
    tifffile.imwrite("in.tif", image)
    fccd(f"{WARP} --out whole.tif")
    assert pixels("whole.tif").any()
    tifffile.imwrite("in.tif", image, **stored)
    for scheduler in SCHEDULERS:
        for ranks, chunk in (1, 48), (3, 80):
            fccd(f"{WARP} --out out.tif --scheduler {scheduler} --ranks {ranks} --chunk {chunk}")
            assert pixels("out.tif").tobytes() == pixels("whole.tif").tobytes()
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize("stored", [{"tile": (256, 256)}, {"rowsperstrip": 50, "compression": "zlib"}], ids=str)
def test_a_dry_run_counts_the_reads_of_a_real_one_and_memory_changes_no_pixel(stored):
    tifffile.imwrite("in.tif", np.tile(noise((1, 2000)), (2000, 1)) + noise((2000, 1), seed=1), **stored)
    turned((2000, 2000))
    reads, images = {}, set()
    for scheduler in SCHEDULERS:
        words = f"{WARP} --out out.tif --compression none --scheduler {scheduler}"
        for memory in least_memory(words), 1000:
            dry = fccd(f"{words} --memory {memory}MiB --dry-run").summary
            assert not list(Path().glob("out*"))
            real = fccd(f"{words} --memory {memory}MiB").summary
            assert dry["tile_reads"] == real["tile_reads"]
            reads.setdefault(scheduler, []).append(real["tile_reads"] / real["input_tiles"])
            images.add(pixels("out.tif").tobytes())
            Path("out.tif").unlink()
    assert len(images) == 1
    assert reads["odm"][0] > reads["odm"][1]
    assert reads["atsp"][0] > 1 >= reads["atsp"][1]
    assert reads["sm"][0] == reads["sm"][1] <= 2


@pytest.mark.parametrize(("scheduler", "ranks"), [("odm", 1), ("odm", 2), ("sm", 1), ("atsp", 2)])
@pytest.mark.usefixtures("_true_memory")
def test_no_rank_holds_more_than_its_memory(scheduler, ranks):
    tifffile.imwrite("in.tif", np.tile(noise((500, 8000)), (16, 1)))
    turned((8000, 8000))
    words = f"{WARP} --out out.tif --compression none --scheduler {scheduler} --ranks {ranks}"
    limit = least_memory(words) + 40
    # Through a small process, as a child's peak starts from its parent's.
    peak = "import resource as r, subprocess as s, sys; s.check_output(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"
    command = [sys.executable, "-c", peak, FCCD, *words.split(), f"--memory={limit}MiB"]
    assert 40 < int(subprocess.check_output(command, timeout=100)) / 1024 < limit


def test_points_are_in_each_images_own_unit():
    image = noise((60, 80))
    tifffile.imwrite("in.tif", image, imagej=True, resolution=(1 / 500, 1 / 250), metadata={"unit": "nm"})
    tifffile.imwrite("atlas.ome.tif", image[:20, :30], metadata={"PhysicalSizeX": 10, "PhysicalSizeY": 20})
    fixed = np.array([[2, 2], [25, 3], [4, 18]])
    write_landmarks((fixed * 2 + [7, 9]) * [500, 250], fixed * [10, 20])
    words = f"{WARP} --out out.ome.tif --method tps --fixed atlas.ome.tif"
    fccd(words)
    np.testing.assert_array_equal(pixels("out.ome.tif"), image[9:49:2, 7:67:2])
    fccd(f"{words} --scale 2")
    np.testing.assert_array_equal(pixels("out.ome.tif"), image[9:49, 7:67])
    assert 'PhysicalSizeY="10" PhysicalSizeX="5"' in tifffile.tiffcomment("out.ome.tif")
    fccd(f"{words} --scale 2 --size 11x5")
    np.testing.assert_array_equal(pixels("out.ome.tif"), image[9:14, 7:18])
    assert "Check --point-unit" in fccd(f"{words} --point-unit pixel", status=2).log


@pytest.mark.parametrize(
    ("fixed", "words", "complaint"),
    [
        ([[0, 0], [50, 0], [0, 50], [50, 50], [20, 30]], "", "needs 6 active points, and there are 5"),
        ([[0, 0], [50, 0]], "--method tps", "needs 3 active points"),
        ([[i * 7, round(i * 2.33, 1)] for i in range(9)], "", "on one line"),
        ([[i * 7, 5] for i in range(9)], "--method tps", "on one line"),
        ([[i * 7, i % 2 * 40] for i in range(9)], "", "lower --degree"),
        ([[0, 0], [50, 0], [0, 50]], "--degree 1 --size 5", "--size must be"),
        ([[0, 0], [50, 0], [0, 50]], "--degree 1 --out in.tif", "in.tif"),
    ],
)
def test_refuses_what_cannot_be_done(fixed, words, complaint):
    tifffile.imwrite("in.tif", noise((60, 80)))
    write_landmarks(np.array(fixed), np.array(fixed))
    assert complaint in fccd(f"{WARP} --out out.zarr {words}", status=2).log
    assert sorted(path.name for path in Path().iterdir()) == ["in.tif", "points.csv"]


def test_an_output_that_misses_the_input_is_refused():
    tifffile.imwrite("in.tif", noise((60, 80)))
    moving = np.array([[0, 0], [50, 0], [0, 50]])
    write_landmarks(moving, moving + 1000)
    assert "all of the input outside" in fccd(f"{WARP} --out out.zarr --degree 1", status=2).log
    assert not list(Path().glob("out*"))


def test_an_interrupted_warp_leaves_nothing():
    tifffile.imwrite("in.tif", noise((60, 80)))
    turned((60, 80))
    job = Background(f"{WARP} --out out.zarr --scale 1000 --scheduler sm")
    wait_until(lambda: list(Path().glob("*.logs.partial/*")))
    job.process.send_signal(signal.SIGINT)
    assert "interrupted" in job.finish(status=1).log
    assert not list(Path().glob("out*"))
