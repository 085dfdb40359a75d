"""The Python module, against NumPy, SciPy, h5py and the command."""

import gc
import importlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import cin
import h5py
import harness
import numpy as np
import pytest
import tifffile
from images import noise, pixels
from scipy import ndimage

PACKAGES = Path(harness.FCCD).parents[1] / "python"
sys.path.insert(0, str(PACKAGES))
fccd = importlib.import_module("fccd")


def script(text, launcher=(), **options):
    Path("script.py").write_text(text)
    environment = os.environ | {"PYTHONPATH": str(PACKAGES), "UCX_TLS": "self,sm"}
    return subprocess.run(
        [*launcher, "script.py"], env=environment, capture_output=True, text=True, timeout=100, **options
    )


def test_a_replayed_run_is_read_lazily_with_its_losses_unknown(dark):
    images = cin.lit_images(8)
    frames = [list(frame) for frame in cin.packets(images)]
    del frames[2][5], frames[4]
    harness.write_capture("lit.pcap", frames)
    with pytest.warns(fccd.LossWarning):
        summary = fccd.replay("lit.pcap", geometry="960x92", dark=Path("dark.h5"), sigma=3.5, out="run.h5")
    assert (summary["frames_whole"], summary["frames_partial"], summary["frames_missing"]) == (6, 1, 1)

    stored, run = harness.Run("run.h5"), fccd.Run("run.h5")
    stored.assert_holds(images)
    expected = np.where(stored.unknown(), np.nan, stored.images())
    assert (run.shape, run.storage, run.complete, run.parameters["sigma"]) == ((8, 92, 960), "sparse", True, 3.5)
    assert run.counters["frames_missing"] == 1
    np.testing.assert_array_equal(list(run), expected)
    np.testing.assert_array_equal(run[-2::-3], expected[-2::-3])
    assert [run.frame(i).status for i in (1, 2, 4)] == ["whole", "partial", "missing"]
    index = run.frame(-1).index
    del run
    gc.collect()
    assert np.array_equal(index, np.flatnonzero(expected[-1]))


def test_an_image_is_reduced_as_the_equations_say(lit):
    harness.fccd(f"replay lit.pcap {harness.STRIP} --sigma 3 --out run.h5")
    stored, reduce = harness.Run("run.h5"), fccd.Reducer("dark.h5", sigma=3)
    for words, expected in zip(lit, cin.thresholded(lit, stored.darks(), stored.detector["threshold"]), strict=True):
        frame = reduce(words)
        assert np.array_equal(frame.index, np.flatnonzero(expected))
        assert np.array_equal(frame.intensity, expected[expected > 0])
    with pytest.raises(fccd.InputError, match="960x92"):
        reduce(lit[0][:50])
    with pytest.raises(TypeError):
        reduce(lit[0].astype(float))


def test_g2_of_an_array_is_the_plain_sum():
    random = np.random.default_rng(1)
    frames = random.poisson(ndimage.gaussian_filter1d(random.exponential(3, (200, 6, 20)), 3, axis=0))
    labels = np.arange(120).reshape(6, 20) % 3
    result = fccd.correlate(frames, labels, frame_time=0.5)
    assert result.counters["frames_correlated"] == 200
    for row, delay in enumerate(range(1, 5)):
        assert result.delays[row] == delay / 2
        for label in (1, 2):
            early, late = frames[:-delay, labels == label], frames[delay:, labels == label]
            assert result.g2[row, label - 1] == pytest.approx(
                (early * late).mean() / early.mean() / late.mean(), rel=1e-6
            )
    assert result.contrast.shape == (2,)
    with pytest.raises(fccd.InputError, match="too few frames"):
        fccd.correlate(frames[:1], labels)
    with pytest.raises(fccd.InputError, match="first_frame"):
        fccd.correlate(frames, labels, first_frame=3)


def test_xpcs_of_a_file_equals_that_of_its_frames_on_any_ranks():
    fccd.emulate(geometry="960x92", scene="dark", frames=30, out="dark.pcap")
    fccd.dark("dark.pcap", geometry="960x92", out="dark.h5")
    fccd.emulate(geometry="960x92", scene="speckle", frames=100, out="run.pcap")
    fccd.replay("run.pcap", geometry="960x92", dark="dark.h5", out="run.h5")
    fccd.qmap(geometry="960x92", beam_x=480, beam_y=46, distance=4, energy=8, rings=3, dark="dark.h5", out="q.h5")
    assert fccd.xpcs("run.h5", qmap="q.h5", out="g2.h5", ranks=2)["ranks"] == 2
    stored = fccd.Correlation("g2.h5")
    with h5py.File("g2.h5") as file:
        np.testing.assert_array_equal(stored.g2, file["xpcs/multitau/normalized_g2"])
    np.testing.assert_allclose(fccd.correlate(fccd.Run("run.h5")[:], qmap="q.h5").g2, stored.g2, rtol=1e-6)


def test_a_laue_scan_gives_grains_and_maps():
    fccd.laue_simulate(out="scan", scan="3x2", det="70,260,250,0.3,-0.2,0.3,512,512")
    summary = fccd.laue_index("scan", det="scan/detector.det", phase="Ni", scan="3x2", out="r.h5")
    spots = [pattern["grains"][0]["spots"] for pattern in summary["patterns"]]
    assert min(spots) > 8
    assert fccd.laue_maps("r.h5")["spots"].ravel().tolist() == spots


def test_a_mosaic_is_stitched_and_read(reference_data):
    summary = fccd.mosaic(reference_data / "microscopy/pair_2x1", out="m.ome.zarr")
    assert summary["tiles"][1]["x"] - summary["tiles"][0]["x"] == pytest.approx(825, abs=0.5)
    image = fccd.Image("m.ome.zarr")
    assert image.voxel_um[2] == pytest.approx(1.08333, abs=1e-4)
    assert np.array_equal(image.read(y=slice(100, -7), x=slice(500, 900))[0], pixels("m.ome.zarr")[100:-7, 500:900])
    assert image.read(level=1).shape == tuple(image.shapes[1][2:])
    with pytest.raises(IndexError):
        image.read(channel=1)


def test_arrays_are_filtered_where_they_lie():
    volume = noise((20, 40, 90))[::-2, 3:, 5:]
    median = ndimage.median_filter(volume, (3, 5, 5), mode="nearest")
    assert np.array_equal(fccd.filter_array(volume, op="median", radius=(1, 2, 2)), median)
    image = volume[0].astype(np.float32)
    np.testing.assert_allclose(
        fccd.filter_array(image, op="gaussian", sigma=2), ndimage.gaussian_filter(image, 2, mode="nearest"), rtol=1e-5
    )
    with pytest.raises(fccd.InputError, match="contiguous"):
        fccd.filter_array(volume[..., ::2], op="median")


OWN_FILTER = """
import fccd, numpy as np
from scipy import ndimage
size = (3, 1, 5)
spread = fccd.Filter(lambda block: ndimage.percentile_filter(block, 30, size) / 2, reach=(1, 0, 2), dtype=np.float32)
fccd.volume_filter("in.tif", op="maximum,custom,minimum", filters=[spread], block=16, chunk=16, out="out.zarr", {})
"""


@pytest.mark.parametrize("how", ["alone", "ranks", "mpiexec"])
def test_a_function_of_the_user_is_a_filter_on_any_ranks(how):
    volume = noise((20, 40, 50))
    tifffile.imwrite("in.tif", volume, imagej=True, metadata={"axes": "ZYX"})
    launcher = [Path(sys.executable).with_name("mpiexec.gforker"), "-n", "3"] if how == "mpiexec" else []
    done = script(OWN_FILTER.format("ranks=2" if how == "ranks" else ""), [*launcher, sys.executable])
    assert done.returncode == 0, done.stderr
    middle = ndimage.percentile_filter(ndimage.maximum_filter(volume, 3), 30, (3, 1, 5), mode="nearest") / 2
    assert np.array_equal(pixels("out.zarr"), ndimage.minimum_filter(middle, 3))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda block: 1 // 0, "ZeroDivisionError"),
        (lambda block: block[1:], "keep the shape"),
        (lambda block: block / 2, "dtype"),
    ],
)
def test_a_faulty_filter_is_named_and_leaves_nothing(function, cause):
    tifffile.imwrite("in.tif", noise((5, 20, 20)), imagej=True, metadata={"axes": "ZYX"})
    with pytest.raises(fccd.Error, match=cause):
        fccd.volume_filter("in.tif", filters=[fccd.Filter(function, 1)], out="out.zarr")
    assert os.listdir() == ["in.tif"]


def test_other_threads_run_during_a_job_and_ctrl_c_ends_it():
    tifffile.imwrite("in.tif", noise((64, 256, 256)), imagej=True, metadata={"axes": "ZYX"})

    def interrupt():
        harness.wait_until(lambda: len(os.listdir()) > 1)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        fccd.volume_filter("in.tif", op="deconvolve", sigma=1, iterations=1000, out="out.zarr")
    assert os.listdir() == ["in.tif"]


def test_errors_are_those_of_the_command():
    for ranks in (1, 2):
        with pytest.raises(fccd.InputError, match=r"nothing\.tif"):
            fccd.volume_filter("nothing.tif", op="median", out="x.zarr", ranks=ranks)
    with pytest.raises(fccd.InputError, match="--iterations"):
        fccd.volume_filter("nothing.tif", iterations=0)


def test_a_type_checker_knows_the_module():
    Path("user.py").write_text(
        "import fccd\nmean = float(fccd.Run('run.h5')[0].mean())\n"
        "fccd.mosaic('tiles', blend='soft')\nfccd.Run('x').frames\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "user.py"],
        env=os.environ | {"PYTHONPATH": str(PACKAGES)},
        capture_output=True,
        text=True,
    )
    assert [line.split(":")[1] for line in done.stdout.splitlines() if "error:" in line] == ["3", "4"], done.stdout
