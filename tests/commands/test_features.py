"""LBP and SURF against scikit-image and OpenCV's points, and then search and clustering."""

import csv
from pathlib import Path

import numpy as np
import pytest
import tifffile
from features_file import Features, codes, grey, histogram
from harness import fccd
from PIL import Image
from skimage import data

needs_surf = pytest.mark.skipif("'surf' is not built in" in fccd("features --kind surf", 2).log, reason="no SURF")


@pytest.fixture
def reference(reference_data):
    return reference_data / "microscopy/features"


def test_lbp_maps_equal_the_reference_at_every_pixel(reference):
    maps = sorted(reference.glob("lbp_*.tif"))
    assert len(maps) == 5
    for path in maps:
        _, points, radius, method = path.stem.split("_", 3)
        words = f"--lbp-points {points[1:]} --lbp-radius {radius[1:]} --lbp-method {method}"
        fccd(f"features {reference}/ihc.tif --kind lbp {words} --lbp-map --out f.h5 --overwrite")
        assert np.array_equal(Features()["lbp/map"].reshape(256, 384), tifffile.imread(path))
    fccd(f"features {reference}/ihc.tif --out f.h5 --overwrite")
    counts = [3902, 6509, 6737, 14286, 23173, 15424, 8115, 6337, 4988, 8833]
    assert np.array_equal(Features()["lbp/histogram"], [np.divide(counts, 256 * 384)])


@pytest.mark.parametrize(
    ("points", "radius", "method"),
    [(8, 1, "uniform"), (4, 1, "default"), (7, 1.3, "nri_uniform"), (12, 2.5, "ror"), (24, 3, "nri_uniform")],
)
def test_lbp_equals_scikit_image_also_on_ties_and_deep_images(points, radius, method):
    random = np.random.default_rng(points)
    images = [np.full((70, 1100), 200, np.uint8), np.ones((1, 1), np.uint8), data.camera()[:99, :130]]
    for dtype, scale in ((np.uint8, 85), (np.uint16, 21001), (np.float32, -0.37)):
        blocks = random.integers(0, 4, random.integers(2, 20, 2))
        images.append((np.kron(blocks, np.ones((3, 5))) * scale).astype(dtype))
    for number, image in enumerate(images):
        tifffile.imwrite(f"{number}.tif", image)
    words = f"features . --lbp-points {points} --lbp-radius {radius} --lbp-method {method}"
    fccd(f"{words} --lbp-map --out maps.h5")
    fccd(f"{words} --out f.h5")
    maps, plain = Features("maps.h5"), Features()
    for number, image in enumerate(images):
        expected = codes(image, points, radius, method).ravel()
        assert np.array_equal(maps.rows("lbp/map", number), expected)
        shares = plain["lbp/histogram"][number]
        assert np.array_equal(shares, np.bincount(expected, minlength=len(shares)) / image.size)


def test_unknown_pixels_and_their_neighbours_are_left_out():
    image = data.camera()[:40, :50].astype(np.float32)
    expected = codes(image)
    image[20, 30] = np.nan
    expected[19:22, 29:32] = 10
    tifffile.imwrite("a.tif", image)
    fccd("features a.tif --out f.h5")
    assert np.array_equal(Features()["lbp/histogram"][0], np.bincount(expected.ravel())[:10] / (image.size - 9))
    assert Features()["unknown"].tolist() == [1]


@needs_surf
def test_surf_finds_opencvs_points(reference):
    fccd(f"features {reference}/ihc.tif --kind surf --surf-points 0 --out all.h5")
    points, descriptors = (Features("all.h5")[f"surf/{name}"] for name in ("points", "descriptors"))
    expected = np.loadtxt(reference / "surf.csv", delimiter=",", skiprows=1)
    assert len(points) == len(expected) == 973
    order = np.linalg.norm(expected[:, None, :2] - points[:, :2], axis=2).argmin(axis=1)
    found = points[order]
    assert np.abs(found[:, :2] - expected[:, :2]).max() < 0.005
    assert np.array_equal(found[:, [2, 5, 6]], expected[:, [2, 5, 6]])
    assert np.allclose(found[:, 4], expected[:, 4], atol=0.02)
    assert np.abs((found[:, 3] - expected[:, 3] + 180) % 360 - 180).max() < 1
    assert np.linalg.norm(descriptors[order] - expected[:, 7:], axis=1).max() < 0.05

    fccd(f"features {reference}/ihc.tif --kind surf --out f.h5")
    assert np.array_equal(Features()["surf/points"], points[:10])
    assert np.array_equal(Features()["surf/descriptors"], descriptors[:10])


@needs_surf
def test_a_deep_image_goes_through_a_stated_window():
    image = data.camera()[100:250, 150:350].copy()
    image[0, :2] = 0, 255
    tifffile.imwrite("0.tif", image)
    tifffile.imwrite("1.tif", image.astype(np.uint16) * 10 + 1000)
    tifffile.imwrite("2.tif", np.zeros((5, 5), np.uint16))
    fccd("features . --kind surf --out f.h5")
    result = Features()
    assert result["window"].tolist() == [[0, 255], [1000, 3550], [0, 0]]
    assert result["surf/points_ptr"].tolist() == [0, 10, 20, 20]
    assert np.array_equal(result.rows("surf/points", 0), result.rows("surf/points", 1))
    fccd("features . --kind surf --window 1000,6100 --out half.h5")
    strongest = Features("half.h5")["surf/points"][[0, 10], 4]
    assert strongest[1] == pytest.approx(strongest[0] / 4, rel=0.02)


def test_a_gpu_that_is_not_there_is_a_clear_refusal():
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this host has a GPU")
    tifffile.imwrite("a.tif", data.camera())
    assert "--device cpu" in fccd("features a.tif --device both --out f.h5", 2).log
    assert not list(Path().glob("f.h5*"))


@pytest.fixture
def textures():
    """Leaves 12 crops each of three kinds of picture, in images/."""
    Path("images").mkdir()
    random = np.random.default_rng(1)
    for name in ("brick", "grass", "immunohistochemistry"):
        original = getattr(data, name)()
        for number in range(12):
            top, left = random.integers(0, 300, 2)
            Image.fromarray(original[top : top + 150, left : left + 200]).save(f"images/{name}_{number}.png")


@pytest.mark.usefixtures("textures")
def test_search_ranks_by_the_hellinger_distance():
    fccd("features images --out f.h5")
    query = data.grass()[350:, 312:]
    Image.fromarray(query).save("query.png")
    matches = fccd("features search f.h5 query.png --top 5 --out found.png").summary["matches"]
    distances = np.linalg.norm(np.sqrt(Features()["lbp/histogram"]) - np.sqrt(histogram(query)), axis=1) / 2**0.5
    assert [match["file"] for match in matches] == list(Features().files[distances.argsort()[:5]])
    assert [match["distance"] for match in matches] == pytest.approx(np.sort(distances)[:5], abs=1e-6)
    assert all("grass" in match["file"] for match in matches)
    assert Image.open("found.png").size == (6 * 132 + 4, 136)
    assert "--by must be lbp/histogram" in fccd("features search f.h5 query.png --by surf", 2).log
    assert "no setting kind" in fccd("features --kind lbp search f.h5 query.png", 2).log


@needs_surf
@pytest.mark.usefixtures("textures")
def test_surf_finds_a_turned_copy_and_clusters():
    fccd("features images --kind lbp,surf --surf-points 60 --out f.h5")
    turned = np.rot90(grey(Image.open("images/immunohistochemistry_7.png")))
    Image.fromarray(turned).save("query.jpg", quality=90)
    (match,) = fccd("features search f.h5 query.jpg --by surf --top 1").summary["matches"]
    assert match["file"] == "images/immunohistochemistry_7.png"
    fccd("features cluster f.h5 --by surf --clusters 2 --sheet-images 0 --out sorted")
    assert {frozenset(["brick"]), frozenset(["grass", "immunohistochemistry"])} == set(kinds_in_clusters().values())


def kinds_in_clusters():
    with open("sorted/clusters.csv") as table:
        rows = [(int(row["cluster"]), Path(row["file"]).stem.split("_")[0]) for row in csv.DictReader(table)]
    return {cluster: frozenset(kind for other, kind in rows if other == cluster) for cluster, _ in rows}


@pytest.mark.usefixtures("textures")
def test_clusters_are_the_kinds_of_texture_and_each_has_its_sheet():
    fccd("features images --out f.h5")
    summary = fccd("features cluster f.h5 --clusters 3 --out sorted").summary
    assert list(summary["sizes"].values()) == [12, 12, 12]
    for cluster, (kind,) in kinds_in_clusters().items():
        sheet = np.array(Image.open(f"sorted/cluster_{cluster:03}.png"), float)
        assert sheet.shape == (2 * 132 + 4, 8 * 132 + 4, 3)
        first = sheet[20:116, 4:132]
        copies = (Image.open(path).convert("RGB").resize((128, 96), 2) for path in Path("images").glob(f"{kind}*"))
        assert min(np.abs(first - copy).max() for copy in copies) <= 2

    assert "so it is not replaced" in fccd("features cluster f.h5 --out images --overwrite", 2).log
    Path("images/grass_3.png").unlink()
    done = fccd("features cluster f.h5 --clusters 100 --out sorted --overwrite")
    assert done.summary["clusters"] == 36
    assert "grass_3.png" in done.log
