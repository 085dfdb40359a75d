"""Registration and blending of scans with known answers."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import fccd
from mosaic_scenes import beads, blended, corrected, cut, pixels, positions, tissue, vignette
from PIL import Image

TISSUE = tissue(1100, 1500)


def register(options="", status=0):
    return fccd(f"mosaic scan --positions-only --out m.zarr --overwrite {options}", status).summary


@pytest.mark.parametrize("method", ["overlap", "features"])
@pytest.mark.parametrize("placement", ["least-squares", "tree"])
def test_each_method_finds_the_offsets(method, placement):
    scan = cut(TISSUE, overlap=0.25, noise=30).write()
    summary = register(f"--method {method} --placement {placement}")
    assert scan.errors(summary).max() < (0.2 if method == "overlap" else 1.5)
    assert (summary["pairs"], summary["pairs_kept"], summary["stage_axes"]) == (17, 17, "as given")


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("signs", [(1, 1), (-1, 1), (1, -1), (-1, -1)])
def test_every_orientation_of_the_stage_is_found(signs, swap):
    scan = cut(TISSUE, noise=30)
    scan.write((scan.nominal[:, ::-1] if swap else scan.nominal) * signs)
    summary = register()
    assert scan.errors(summary).max() < 0.2
    words = [word for word, so in {"x flipped": signs[0] < 0, "y flipped": signs[1] < 0, "swapped": swap}.items() if so]
    assert summary["stage_axes"] == (", ".join(words) or "as given")


@pytest.mark.parametrize(("grid", "scale"), [((4, 3), 0.6), ((4, 3), 1.3), ((2, 1), -1), ((1, 4), 1.15)])
def test_a_wrong_step_is_put_right(grid, scale):
    scan = cut(TISSUE, grid, noise=30)
    scan.write(scan.nominal * scale)
    assert scan.errors(register()).max() < 0.2


@pytest.mark.parametrize("trouble", [{"jitter": 20}, {"jitter": 1, "slips": [(5, (30, -25))]}])
def test_the_search_widens_for_a_poor_stage(trouble):
    scan = cut(TISSUE, overlap=0.3, noise=30, **trouble).write()
    summary = register()
    assert scan.errors(summary).max() < 0.2
    assert summary["search_px"] > 13


def test_an_overlap_of_five_percent_is_enough():
    scan = cut(TISSUE, (5, 4), (256, 256), overlap=0.05, jitter=3, noise=30).write()
    assert scan.errors(register()).max() < 0.4


@pytest.mark.parametrize("seed", range(4))
def test_a_sparse_specimen_is_right_where_it_claims_to_be(seed):
    scan = cut(beads(1100, 1500, 200, seed), (6, 4), (256, 256), 0.1, jitter=4, noise=10, seed=seed).write()
    summary = register()
    groups = np.loadtxt("m.tiles.csv", delimiter=",", skiprows=1, usecols=4)
    assert [tile["measured"] for tile in summary["tiles"]] == list(groups > 0)
    assert summary["tiles_measured"] >= 12
    for group in set(groups) - {0}:
        assert np.ptp((positions(summary) - scan.true)[groups == group], axis=0).max() < 1.5
    assert scan.errors(summary).max() < 20
    assert summary["illumination"] == ["none: the specimen is too sparse"]


def test_a_blank_tile_is_predicted_and_shown():
    scan = cut(TISSUE, jitter=1)
    scan.tiles[5][:] = 7
    scan.write()
    result = fccd("mosaic scan --out m.zarr")
    assert [tile["file"] for tile in result.summary["tiles"] if not tile["measured"]] == ["tile 5.tif"]
    assert "only predicted: tile 5.tif" in result.log
    assert scan.errors(result.summary).max() < 3
    assert Path("m.seams.csv").read_text().count("nothing to match") == 4
    assert {(255, 200, 130), (215, 25, 28)} < {
        colour for _, colour in Image.open("m.seams.png").convert("RGB").getcolors(999)
    }


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.parametrize("content", [lambda seed: tissue(192, 256, seed), lambda _: np.zeros((192, 256))])
def test_tiles_that_do_not_match_are_a_failure(content, count):
    scan = cut(TISSUE, (2, count // 2))
    scan.tiles = [content(seed).astype(np.uint16) for seed in range(count)]
    scan.write()
    assert "could not be registered" in fccd("mosaic scan --out m.zarr", status=1).log
    assert [path.name for path in Path().iterdir()] == ["scan"]


def test_a_pin_is_obeyed_against_the_pixels():
    cut(TISSUE, (3, 1)).write()
    Path("pins.csv").write_text("first;second;dx;dy\r\ntile 1.tif;tile 0.tif;-200.5;3\r\n")
    found = positions(register("--pins pins.csv"))
    assert found[1] - found[0] == pytest.approx((200.5, -3), abs=0.002)
    Path("pins.csv").write_text("tile 0.tif, tile 7.tif, 1, 1")
    assert "line 1: there is no tile 'tile 7.tif'" in register("--pins pins.csv", status=2)["error"]


@pytest.mark.parametrize("mode", ["feather", "mean", "max", "nearest"])
def test_each_blend_follows_its_formula(mode):
    scan = cut(TISSUE, noise=100).write()
    fccd(f"mosaic scan --out m.zarr --chunk 96 --blend {mode}")
    assert np.abs(pixels("m.zarr") - blended(scan.tiles, scan.true, mode)).max() < 0.502


def test_subpixel_placement_interpolates():
    scan = cut(TISSUE, (2, 1))
    scan.tiles = [tile.astype(np.float32) for tile in scan.tiles]
    scan.write([(0, 0), (300.25, 0.5)])
    fccd("mosaic scan --method none --subpixel --out m.tif")
    rows = (scan.tiles[1][:-1] + scan.tiles[1][1:]) / 2
    assert np.array_equal(pixels("m.tif")[:, :256], scan.tiles[0])
    assert pixels("m.tif")[1:, 301:] == pytest.approx(0.25 * rows[:, :-1] + 0.75 * rows[:, 1:], rel=1e-6)


@pytest.mark.parametrize("source", ["auto", "planes", "frames"])
def test_every_plane_of_every_channel_is_corrected_and_placed(source):
    size = (128, 96)
    volume = np.array(
        [[TISSUE[:500, :700], TISSUE[500:1000, :700]], [TISSUE[:500, 700:1400], TISSUE[500:1000, 700:1400]]]
    )
    scan = cut(volume, (6, 5), size, 0.25, jitter=2, shading=vignette(size)).write(
        imagej=True, metadata={"axes": "ZCYX"}
    )
    stacks = np.array(scan.tiles, float)
    sample = stacks.max(axis=1) if source == "auto" else stacks.reshape(-1, *stacks.shape[2:])
    sample = np.sort(sample, axis=0)
    offsets = sample[0]
    sample[-1] = np.minimum(sample[-1], offsets + 3 * (sample[:-1].mean(axis=0) - offsets))
    flats = sample.mean(axis=0)
    if source == "frames":
        flats, offsets = np.array([3000 * vignette(size)] * 2), np.full(flats.shape, 100)
        tifffile.imwrite("flat.tif", flats[0].astype(np.float32))
        tifffile.imwrite("dark.tif", offsets[0].astype(np.uint16))
    option = "--flat flat.tif --dark dark.tif" if source == "frames" else f"--illumination {source}"
    fccd(f"mosaic scan {option} --out m.zarr")
    fccd(f"mosaic scan {option} --out p.zarr --project")
    for c in range(2):
        for found, planes in [
            (pixels("m.zarr")[c, 1], stacks[:, 1, c]),
            (pixels("p.zarr")[c], stacks[:, :, c].max(axis=1)),
        ]:
            expected = blended([corrected(plane, flats[c], offsets[c]) for plane in planes], scan.true)
            assert np.abs(found - np.maximum(expected, 0)).max() < 0.6


def test_evenly_lit_tiles_keep_their_values():
    scan = cut(TISSUE, (6, 4)).write()
    assert fccd("mosaic scan --out m.zarr").summary["illumination"] == ["none: the estimate made the seams worse"]
    assert np.array_equal(pixels("m.zarr"), np.rint(blended(scan.tiles, scan.true)))


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
def test_ranks_and_chunks_change_nothing(kind):
    scan = cut(TISSUE, (6, 4), shading=vignette((256, 192)), noise=30)
    scan.tiles = [(tile / 1.7).astype(kind) for tile in scan.tiles]
    scan.write()
    one = fccd("mosaic scan --out one.zarr").summary
    three = fccd("mosaic scan --out three.ome.tif --ranks 3 --chunk 64").summary
    assert one["illumination"] == ["estimated"]
    assert one["tiles"] == three["tiles"]
    assert np.array_equal(pixels("one.zarr"), pixels("three.ome.tif"))
