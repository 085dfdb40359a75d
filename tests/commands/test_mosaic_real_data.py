"""Real tiles, against positions that other programs agree with."""

import csv
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
import tifffile
from harness import fccd
from mosaic_scenes import cut, distances, pixels, positions

NAMED = "--pattern C3-BrainSection{iiii}.tif --grid 9x6 --start top-right"


@pytest.fixture
def brain(reference_data):
    return reference_data / "microscopy/brain_9x6"


def table(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def errors(summary, brain):
    """Of all tiles, and of those that Fiji also places well."""
    rows = {row["file"]: row for row in table(brain / "reference.csv")}
    rows = [rows[tile["file"]] for tile in summary["tiles"]]
    every = distances(positions(summary), np.array([(float(row["x"]), float(row["y"])) for row in rows]))
    return every, every[[float(row["fiji_distance"]) < 1.5 for row in rows]]


def pair_errors(brain):
    found = {(row["first"], row["second"]): row for row in table("m.seams.csv")}
    strong = [row for row in table(brain / "pairs.csv") if float(row["ncc"]) >= 0.9]
    assert (len(found), len(strong)) == (93, 61)
    return [np.hypot(*(float(row[d]) - float(found[row["a"], row["b"]][d]) for d in ("dx", "dy"))) for row in strong]


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_the_brain_is_stitched_with_no_options(brain):
    summary = fccd(f"mosaic {brain}/TileConfiguration.txt --out m.ome.zarr").summary
    every, core = errors(summary, brain)
    assert rms(core) < 0.5
    assert core.max() < 1
    assert every.max() < 2.5
    assert max(pair_errors(brain)) < 1
    assert np.abs(np.array(pixels("m.ome.zarr").shape) - (2880, 4238)).max() <= 3
    assert summary["illumination"] == ["estimated"]


def test_the_papers_features_and_tree_place_the_brain(brain):
    summary = fccd(f"mosaic {brain} --method features --placement tree --positions-only --out m.zarr").summary
    _, core = errors(summary, brain)
    assert rms(core) < 1.5
    assert core.max() < 3.5
    assert max(pair_errors(brain)) < 1.5


def test_the_names_give_the_grid_that_fiji_wrote(brain):
    given, named = (
        {tile["file"]: tile for tile in fccd(f"mosaic {brain} {how} --method none --positions-only").summary["tiles"]}
        for how in ("--out a.zarr", f"--out b.zarr {NAMED} --order snake-rows")
    )
    assert named == given
    assert (named["C3-BrainSection0010.tif"]["x"], named["C3-BrainSection0010.tif"]["y"]) == (0, 460)


@pytest.mark.parametrize("mistake", ["--search 6", "--flip-y", "--swap-axes --flip-x"])
def test_the_brain_is_right_despite_a_mistake(brain, mistake):
    every, _ = errors(fccd(f"mosaic {brain} {mistake} --positions-only --out m.zarr").summary, brain)
    assert every.max() < 2.5


def test_the_wrong_scan_order_is_a_failure(brain):
    assert "could not be registered" in fccd(f"mosaic {brain} {NAMED} --order rows --out m.zarr", status=1).log


def test_corrected_tiles_agree_where_they_overlap(brain):
    rows = table(brain / "reference.csv")
    Path("apart.txt").write_text(
        "dim = 2\n" + "".join(f"{brain / row['file']}; ; ({512 * i}, 0)\n" for i, row in enumerate(rows))
    )
    fccd("mosaic apart.txt --method none --illumination projections --out m.zarr")
    tiles = dict(zip([row["file"] for row in rows], np.hsplit(pixels("m.zarr").astype(float), 54), strict=True))
    places = {row["file"]: np.rint([float(row["x"]), float(row["y"])]).astype(int) for row in rows}
    steps = []
    for pair in table(brain / "pairs.csv"):
        x, y = places[pair["b"]] - places[pair["a"]]
        a = tiles[pair["a"]][max(y, 0) : 512 + y, max(x, 0) : 512 + x]
        b = tiles[pair["b"]][max(-y, 0) : 512 - y, max(-x, 0) : 512 - x]
        steps += [np.abs(a - b).mean() / ((a + b) / 2).mean()] if float(pair["ncc"]) >= 0.9 else []
    assert np.median(steps) < 0.07

    # Some tiles have a saturated speck, of which the bright tiles must show no dark copy.
    typical = np.percentile(list(tiles.values()), 75, axis=0).reshape(32, 16, 32, 16).mean(axis=(1, 3))
    assert (typical / scipy.ndimage.median_filter(typical, 7, mode="nearest")).min() > 0.93


def test_two_tiles_are_placed_from_their_ome_positions(reference_data):
    summary = fccd(f"mosaic {reference_data}/microscopy/pair_2x1 --out m.ome.tif").summary
    assert np.diff(positions(summary), axis=0)[0] == pytest.approx((825.0, -1.7), abs=0.5)
    assert summary["illumination"] == ["none: fewer than 20 tiles"]
    with tifffile.TiffFile("m.ome.tif") as file:
        assert 'PhysicalSizeX="1.08333' in file.ome_metadata


@pytest.mark.parametrize(("overlap", "jitter", "size"), [(0.15, 10, 320), (0.05, 4, 400)])
def test_tiles_cut_from_the_brain_at_random_offsets(brain, overlap, jitter, size):
    fccd(f"mosaic {brain} --out whole.zarr")
    scan = cut(pixels("whole.zarr")[700:, 900:], (6, 4), (size, size), overlap, jitter, noise=30).write()
    summary = fccd("mosaic scan --positions-only --out m.zarr").summary
    assert summary["tiles_measured"] == 24
    assert scan.errors(summary).max() < 1
