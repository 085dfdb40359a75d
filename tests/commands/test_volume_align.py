"""`fccd volume align`, on tiles that are cut from a known volume."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import fccd
from images import pixels
from scipy import ndimage
from volume_reference import refusal, save

RANDOM = np.random.default_rng(0)
TISSUE = (10000 + 9000 * ndimage.gaussian_filter(RANDOM.normal(size=(100, 150, 170)), 1.5)).astype(np.uint16)


def write_list(tiles, nominal):
    lines = []
    for i, (tile, (z, y, x)) in enumerate(zip(tiles, nominal, strict=True)):
        save(f"t{i}.tif", tile)
        lines.append(f"t{i}.tif; ; ({x}, {y}, {z})\n")
    Path("list.txt").write_text("dim = 3\n" + "".join(lines))


def cut(places, shape, noise=0):
    tiles = [TISSUE[tuple(map(slice, place, np.add(place, shape)))] for place in places]
    return [np.rint(tile + RANDOM.normal(0, noise, shape)).astype(np.uint16) for tile in tiles]


def align(words="", out="out.zarr"):
    summary = fccd(f"volume align list.txt --out {out} --overwrite {words}").summary
    return np.array([[tile[axis] for axis in "zyx"] for tile in summary["tiles"]]), summary


def seams():
    return list(csv.DictReader(Path("out.seams.csv").read_text().splitlines()))


def test_two_crops_of_the_brain_stack_meet_exactly(reference_data):
    stack = tifffile.imread(reference_data / "microscopy/stack/brain_2p.tif")
    write_list([stack[0:26, 0:230, 0:200], stack[3:29, 5:235, 163:363]], [(0, 0, 0), (0, 0, 170)])
    for words in ("--search 5,12,12", ""):
        assert align(words)[0].tolist() == [[0, 0, 0], [3, 5, 163]]
        assert seams()[0]["score"] == "1.000"
    np.testing.assert_array_equal(pixels("out.zarr")[3:26, 5:230], stack[3:26, 5:230, :363])


def test_a_noisy_grid_in_two_layers_is_placed_and_fused_alike_on_any_ranks():
    nominal = np.array(list(itertools.product((4, 42), (6, 66), (6, 76))))
    true = nominal + RANDOM.integers(-2, 3, nominal.shape) * [1, 2, 2]
    write_list(cut(true, (52, 78, 88), noise=300), nominal)
    places, summary = align("--slab 16")
    np.testing.assert_allclose(places, true - true.min(0), atol=0.2)
    assert (summary["pairs"], summary["pairs_kept"], summary["tiles_measured"]) == (12, 12, 8)
    np.testing.assert_array_equal(align("--slab 16 --ranks 3 --chunk 16 --block 16", "split.tif")[0], places)
    np.testing.assert_array_equal(pixels("split.tif"), pixels("out.zarr"))
    np.testing.assert_allclose(align("--placement tree --positions-only")[0], places, atol=0.3)
    fccd("volume align split.TileConfiguration.registered.txt --method none --out again.zarr")
    np.testing.assert_array_equal(pixels("again.zarr"), pixels("split.tif"))


def test_the_score_is_the_ncc_of_the_overlap_and_fractions_are_found():
    moved = ndimage.shift(TISSUE[:24].astype(float), (-1.3, 2.25, -60.4))
    first, second = TISSUE[:16, 10:110, :90], np.rint(moved[:16, 10:100, :80]).astype(np.uint16)
    write_list([first, second], [(0, 0, 0), (0, 0, 63)])
    places, _ = align("--positions-only")
    np.testing.assert_allclose(places[1] - places[0], (1.3, -2.25, 60.4), atol=0.1)
    ncc = np.corrcoef(first[1:, :88, 60:].ravel(), second[:-1, 2:, :30].ravel())[0, 1]
    assert float(seams()[0]["score"]) == pytest.approx(ncc, abs=6e-4)
    assert not Path("out.zarr").exists()


def test_a_blank_slab_a_blank_tile_and_a_shift_beyond_the_search_are_survived():
    tiles = cut([(0, 0, 0), (2, 20, 45), (0, 0, 100)], (90, 100, 70), noise=20)
    tiles[0][:60] = 10000
    tiles[2][:] = 100
    write_list(tiles, [(0, 0, 0), (0, 0, 50), (0, 0, 100)])
    places, summary = align("--positions-only")
    np.testing.assert_allclose(places[1], (2, 20, 45), atol=0.2)
    assert [tile["measured"] for tile in summary["tiles"]] == [True, True, False]


def test_feathering_weighs_by_the_distance_to_each_face():
    places, shape = [(0, 0, 0), (3, 2, 9)], (8, 10, 14)
    write_list([np.full(shape, value, np.float32) for value in (10, 50)], places)
    z, y, x = (np.minimum(np.arange(side) + 1, side - np.arange(side)) for side in shape)
    weights = np.zeros((2, 11, 12, 23))
    weights[0, :8, :10, :14] = weights[1, 3:, 2:, 9:] = z[:, None, None] * y[:, None] * x
    align("--method none")
    expected = (10 * weights[0] + 50 * weights[1]) / np.maximum(weights.sum(0), 1)
    np.testing.assert_allclose(pixels("out.zarr"), expected, rtol=1e-6)


def test_tiles_that_do_not_belong_together_are_refused():
    write_list(cut([(0, 0, 0), (60, 80, 90)], (30, 60, 70)), [(0, 0, 0), (0, 0, 50)])
    assert "none of the 1 overlaps matches" in refusal("align list.txt --out out.zarr", 1)
    assert "at least" in refusal("align list.txt --out out.zarr --memory 50MiB")
    write_list([np.zeros((30, 60, 70), np.uint32)] * 2, [(0, 0, 0), (0, 0, 50)])
    assert "would round" in refusal("align list.txt --out out.zarr")
    save("t1.tif", np.zeros((30, 60, 70), np.uint8))
    assert "t1.tif is 70x60 uint8" in refusal("align list.txt --out out.zarr")
    Path("t1.tif").unlink()
    assert "t1.tif does not exist" in refusal("align list.txt --out out.zarr")
    assert not list(Path().glob("out*"))
