"""The ways to give a mosaic its tiles, and what can be wrong with them."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import FCCD, Background, fccd, wait_until
from mosaic_scenes import blended, cut, pixels, positions, tissue, vignette

TISSUE = tissue(900, 1400)


def refusal(words="scan --out m.zarr"):
    before = sorted(Path().rglob("*"))
    error = fccd(f"mosaic {words}", status=2).summary["error"]
    assert sorted(Path().rglob("*")) == before
    return error


@pytest.mark.parametrize(
    ("order", "numbers"),
    [
        ("rows", [[7, 8, 9], [10, 11, 12]]),
        ("snake-rows", [[7, 8, 9], [12, 11, 10]]),
        ("columns", [[7, 9, 11], [8, 10, 12]]),
        ("snake-columns", [[7, 10, 11], [8, 9, 12]]),
    ],
)
def test_all_sixteen_scan_orders(order, numbers):
    for number in range(7, 13):
        tifffile.imwrite(f"t{number}.tif", np.full((10, 20), number, np.uint8))
    for start, (y, x) in {
        "top-left": (1, 1),
        "top-right": (1, -1),
        "bottom-left": (-1, 1),
        "bottom-right": (-1, -1),
    }.items():
        scan = f"--pattern t{{i}}.tif --grid 3x2 --order {order} --start {start}"
        fccd(f"mosaic . {scan} --method none --out m.zarr --overwrite")
        assert pixels("m.zarr").shape == (19, 56)
        assert np.array_equal(pixels("m.zarr")[4::9, 9::18], np.array(numbers)[::y, ::x])


@pytest.mark.parametrize("fields", ["{yy}_{xx}", "{rr}_{cc}", "{row:02}_{col:02}"])
def test_rows_columns_channels_and_planes_in_names_with_a_hole(fields):
    scan = cut(np.array([[TISSUE, TISSUE + 1], [TISSUE + 2, TISSUE + 3]]))
    for i, c, z in np.ndindex(11, 2, 2):
        tifffile.imwrite(f"s{i // 4 + 1:02}_{i % 4 + 1:02}_{('DAPI', 'GFP')[c]}_z{z}.tif", scan.tiles[i][c, z])
    words = f". --pattern s{fields}_{{channel}}_z{{z}}.tif --overlap 15"
    assert "missing: s03_04_DAPI_z0.tif" in fccd(f"mosaic {words} --out m.zarr").log
    assert np.array_equal(
        pixels("m.zarr")[1, 0], np.rint(blended([tile[1, 0] for tile in scan.tiles[:11]], scan.true[:11]))
    )
    Path("s01_02_GFP_z1.tif").unlink()
    assert "s01_02_GFP_z1.tif is missing" in refusal(f"{words} --out n.zarr")


def test_one_ome_file_of_colour_tiles_and_its_registered_list():
    scan = cut(np.array([TISSUE, TISSUE / 2, TISSUE / 3]))
    with tifffile.TiffWriter("all.ome.tif") as file:
        for tile, (x, y) in zip(scan.tiles, scan.nominal / 2000, strict=True):
            plane = {"PositionX": [x], "PositionY": [-y], "PositionXUnit": ["mm"], "PositionYUnit": ["mm"]}
            metadata = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "Plane": plane}
            file.write(np.moveaxis(tile, 0, -1), photometric="rgb", metadata=metadata)
    Path("out").mkdir()
    first = fccd("mosaic all.ome.tif --out out/m.ome.zarr").summary
    assert first["stage_axes"] == "y flipped"
    assert np.array_equal(pixels("out/m.ome.zarr")[2], np.rint(blended([tile[2] for tile in scan.tiles], scan.true)))
    again = fccd("mosaic out/m.TileConfiguration.registered.txt --method none --out n.zarr").summary
    assert positions(again) == pytest.approx(positions(first), abs=0.003)


def test_a_single_tile_is_its_own_mosaic():
    scan = cut(TISSUE, (1, 1)).write()
    fccd("mosaic scan --out m.zarr")
    assert np.array_equal(pixels("m.zarr"), scan.tiles[0])


def test_bad_tiles_are_named_before_any_work():
    scan = cut(TISSUE).write()
    bad = Path("scan/tile 0.tif")
    bad.write_bytes(bad.read_bytes()[:-100])
    assert "cut short, damaged or absent: scan/tile 0.tif" in refusal()
    tifffile.imwrite(bad, scan.tiles[0][1:])
    assert "Most are 256x192 uint16, but not tile 0.tif (256x191 uint16)" in refusal()
    bad.unlink()
    assert "not there: tile 0.tif" in refusal()
    assert fccd("mosaic scan --out m.zarr --allow-missing").summary["tiles_missing"] == ["tile 0.tif"]


@pytest.mark.parametrize(
    "line", ["a.tif; ; (1,5, 2,5)", "a.tif; (1, 2)", "a.tif; ; (nan, 2)", "b.tif; ; (1, 2)", "a.tif"]
)
def test_a_bad_line_of_the_list_is_named(line):
    Path("list.txt").write_text(f"dim = 2\nb.tif; ; (1.0E-4, -7)\n{line}\n")
    assert "list.txt, line 3" in refusal("list.txt --out m.zarr")


def test_no_output_replaces_a_file_unasked_or_an_input_at_all():
    cut(TISSUE, (2, 1)).write()
    Path("m.seams.csv").write_text("mine")
    assert "m.seams.csv exists" in refusal()
    fccd("mosaic scan --out m.zarr --overwrite")
    assert "registered.txt" in refusal("m.TileConfiguration.registered.txt --out m.zarr --overwrite")
    tifffile.imwrite("flat.tif", np.ones((192, 256), np.uint16))
    assert "flat.tif" in refusal("scan --flat flat.tif --out flat.tif --overwrite")


@pytest.mark.usefixtures("_true_memory")
def test_the_least_memory_that_is_accepted_holds():
    tile = np.rint(np.tile(TISSUE[:500, :500], (2, 2))).astype(np.uint16)
    tifffile.imwrite("tile.tif", tile)
    for number in range(100):
        Path(f"t{number}.tif").symlink_to("tile.tif")
    words = ". --pattern t{i}.tif --grid 10x10 --overlap 50 --out m.zarr --memory"
    least = int(re.search(r"at least (\d+)MiB", refusal(f"{words} 10MiB"))[1])
    assert least < 150  # the tiles are 190 MiB
    with subprocess.Popen([FCCD, "mosaic", *words.split(), f"{least}MiB"], stdout=subprocess.DEVNULL) as process:
        peaks = []

        def ended():
            peaks.extend(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()))
            return process.poll() is not None

        wait_until(ended)
    assert process.returncode == 0
    assert int(peaks[-1]) / 1024 < least


@pytest.mark.parametrize(("ranks", "grid"), [(1, "--grid 6x4"), (2, "--idle 2")])
def test_a_watched_folder_is_paired_as_it_fills(ranks, grid):
    scan = cut(TISSUE, (6, 4), noise=30, shading=vignette((256, 192)))
    Path("scan").mkdir()
    words = "mosaic scan --pattern {y}_{x}.tif --overlap 15"
    job = Background(f"{words} {grid} --watch --ranks {ranks} --out live.zarr")
    for i, tile in enumerate(scan.tiles):
        tifffile.imwrite(f"scan/{i // 6}_{i % 6}.tif", tile)
        if i == 11:
            wait_until(lambda: "12 tiles so far, and 16 of their 16 pairs match" in job.log)
    assert job.finish().summary["tiles"] == fccd(f"{words} --out later.zarr").summary["tiles"]
    assert np.array_equal(pixels("live.zarr"), pixels("later.zarr"))
