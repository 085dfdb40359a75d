"""fccd volume render, against a plain ray caster made of SciPy, and stores that a web server holds."""

import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from harness import fccd
from scipy import ndimage
from skimage.io import imread

TRANSFER = "300:#0000ff:0,500:#00ff00:0.02,900:#ff8000:0.3"


def blobs(shape=(40, 70, 110)):
    smooth = ndimage.gaussian_filter(np.random.default_rng(5).normal(size=shape), 4)
    return (1000 * (smooth - smooth.min()) / np.ptp(smooth)).astype(np.uint16)


def write_stack(volume, spacing=2):
    tifffile.imwrite(
        "in.tif", volume, imagej=True, resolution=(1, 1), metadata={"axes": "ZYX", "spacing": spacing, "unit": "um"}
    )


def cast_rays(volume, voxel, azimuth, elevation, columns, rows):
    a, e = np.radians([azimuth, elevation])
    ahead = np.array([np.cos(e) * np.cos(a), np.sin(e), np.cos(e) * np.sin(a)])
    right = np.array([-np.sin(a), 0, np.cos(a)])
    down = np.cross(right, ahead)
    extent = volume.shape * voxel
    pixel, step = np.linalg.norm(extent) / min(columns, rows), 1 / np.linalg.norm(ahead / voxel)
    v, u = (np.mgrid[:rows, :columns] - (np.array([rows, columns]) - 1)[:, None, None] / 2) * pixel
    depth = np.abs(ahead) @ extent
    colour, opacity = np.zeros((rows, columns, 3)), np.zeros((rows, columns))
    for t in np.arange(step / 2, depth, step) - depth / 2:
        place = (extent / 2 + t * ahead + u[..., None] * right + v[..., None] * down) / voxel
        inside = ((place >= 0) & (place < volume.shape)).all(-1)
        value = ndimage.map_coordinates(volume.astype(float), np.moveaxis(place - 0.5, -1, 0), order=1, mode="nearest")
        *tint, own = (
            np.interp(value, [300, 500, 900], y) for y in ([0, 0, 255], [0, 255, 128], [255, 0, 0], [0, 0.02, 0.3])
        )
        weight = inside * (1 - opacity) * (1 - (1 - own) ** (step / voxel.min()))
        colour += weight[..., None] * np.stack(tint, -1)
        opacity += weight
    return colour


@pytest.mark.parametrize(("azimuth", "elevation", "split"), [(35, 20, "--block 1 --fan 3 --ranks 3"), (-140, -55, "")])
def test_a_picture_is_what_the_equations_give(azimuth, elevation, split):
    volume = blobs()
    write_stack(volume)
    view = f"--size 90x70 --azimuth {azimuth} --elevation {elevation}"
    fccd(f"volume render in.tif --out x.png {view} --transfer {TRANSFER} {split}")
    expected = cast_rays(volume, np.array([2.0, 1, 1]), azimuth, elevation, 90, 70)
    assert expected.max() > 100
    # A sample that is on the volume's very face may be rounded to either side of it.
    assert np.mean(np.abs(imread("x.png") - expected) > 0.6) < 0.001


def test_the_maximum_of_a_real_stack_along_z_is_its_projection(reference_data):
    stack = reference_data / "microscopy/stack/brain_2p.tif"
    words = "--mode maximum --azimuth 0 --elevation 0 --pixel 1 --size 384x256 --colours grey --window 0,5100"
    fccd(f"volume render {stack} --out x.png {words} --block 1 --ranks 2")
    expected = np.minimum(tifffile.imread(stack).max(0) / 20, 255)
    assert np.abs(imread("x.png")[..., 0] - expected).max() <= 0.501


def test_a_turntable_has_the_single_pictures_and_replaces_only_a_turntable():
    write_stack(blobs())
    fccd("volume render in.tif --out turn --turntable 4 --size 64x64 --block 1 --ranks 2")
    fccd("volume render in.tif --out x.png --azimuth 120 --size 64x64")
    assert len(list(Path("turn").iterdir())) == 4
    assert imread("x.png").max() > 50
    assert np.abs(imread("turn/turn_0001.png").astype(int) - imread("x.png")).max() <= 1
    fccd("volume render in.tif --out turn --turntable 2 --size 8x8 --overwrite")
    Path("turn/notes.txt").touch()
    assert "notes.txt" in fccd("volume render in.tif --out turn --turntable 2 --overwrite", 2).log
    assert len(list(Path("turn").iterdir())) == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--size 0x5", "--size"),
        ("--window 9,1", "--window"),
        ("--transfer 1:red:0.5", "1:red:0.5"),
        ("--transfer 5:#ffffff:1,5:#000000:0", "higher value"),
        (f"--transfer {TRANSFER} --mode maximum", "Leave out"),
        ("--channel 1", "from 0 to 0"),
        ("--size 8000x8000 --memory 256MiB", "--memory"),
        ("--turntable 3", "folder"),
    ],
)
def test_bad_settings_are_named(words, cause):
    write_stack(blobs((3, 8, 8)))
    assert cause in fccd(f"volume render in.tif --out x.png {words}", 2).log
    assert [path.name for path in Path().iterdir()] == ["in.tif"]


@pytest.fixture
def server():
    """Serves the test's folder on loopback. A path in its `faults` gets that status, or half of its bytes."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if (fault := web.faults.get(self.path)) == "half":
                content = Path(self.path[1:]).read_bytes()
                self.send_response(200)
                self.send_header("Content-Length", len(content))
                self.end_headers()
                self.wfile.write(content[: len(content) // 2])
            elif fault:
                self.send_error(fault)
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=Path.cwd())) as web:
        web.faults, web.url = {}, f"http://127.0.0.1:{web.server_port}"
        threading.Thread(target=web.serve_forever, args=(0.01,)).start()
        yield web
        web.shutdown()


def write_zarr(volume, version):
    """By zarr-python, with the fill value 77, and without the first chunk."""
    axes = [{"name": name, "type": "space"} for name in "zyx"]
    entry = {
        "axes": axes,
        "datasets": [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1] * 3}]}],
    }
    attributes = {"multiscales": [entry]} if version == 2 else {"ome": {"version": "0.5", "multiscales": [entry]}}
    group = zarr.create_group("in.zarr", zarr_format=version, attributes=attributes)
    volume[:32, :32, :32] = 77
    group.create_array("0", data=volume, chunks=(32, 32, 32), fill_value=77)


PROJECT = "--mode maximum --azimuth 0 --elevation 0 --pixel 1 --size 110x70 --colours grey --window 0,255"


@pytest.mark.parametrize("version", [2, 3])
def test_a_store_on_a_server_is_read_and_a_missing_chunk_is_its_fill_value(server, version):
    volume = (blobs((32, 70, 110)) // 4).astype(np.uint8)
    write_zarr(volume, version)
    assert not Path("in.zarr/0/0.0.0" if version == 2 else "in.zarr/0/c/0/0/0").exists()
    fccd(f"volume render {server.url}/in.zarr/ --out x.png {PROJECT}")
    assert np.array_equal(imread("x.png")[..., 0], volume.max(0))
    fccd(f"view {server.url}/in.zarr --screenshot view.png")


@pytest.mark.parametrize(
    ("fault", "cause"), [(500, "answered 500"), (403, "answered 403"), ("half", "cannot be fetched")]
)
def test_a_failed_request_is_named(server, fault, cause):
    write_zarr(blobs(), 2)
    server.faults["/in.zarr/0/0.1.2"] = fault
    log = fccd(f"volume render {server.url}/in.zarr --out x.png {PROJECT} --ranks 2", 2).log
    assert f"{server.url}/in.zarr/0/0.1.2" in log
    assert cause in log
    assert not Path("x.png").exists()


def test_an_address_without_a_store_is_named(server):
    assert f"{server.url}/nothing" in fccd(f"volume render {server.url}/nothing --out x.png", 2).log
