"""XPCS of the camera's own runs: over UDP with loss, while a file grows, and live in the daemon."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from beamline import Daemon
from harness import STRIP, Background, Receiver, Run, fccd, wait_until
from xpcs_reference import Results, clusters, correlate, read_imm

BEAM = "--beam-x 479.5 --beam-y 45.5 --distance 4 --energy 8"
Q_PER_PIXEL = 2 * np.pi * 8 / 12.39841984 * 30e-6 / 4
RINGS = f"{BEAM} --q-min {200 * Q_PER_PIXEL} --q-max {470 * Q_PER_PIXEL} --rings 12 --subrings 4"


@pytest.fixture
def _emulators_dark():
    fccd("emulate --geometry 960x92 --scene dark --frames 100 --out dark.pcap")
    fccd("dark dark.pcap --geometry 960x92 --out dark.h5")


def emulated_run(scene, storage="sparse", name="run.h5"):
    fccd(f"emulate --geometry 960x92 --scene speckle {scene} --out run.pcap --overwrite")
    fccd(f"replay run.pcap {STRIP} --storage {storage} --out {name}", status=3 if "faults" in scene else 0)
    return Run(name)


@pytest.mark.usefixtures("_emulators_dark")
def test_a_tenth_of_the_frames_lost_over_udp_leaves_the_rate_right():
    receiver = Receiver(f"acquire {STRIP} --frames 1500 --roll-frames 400 --out run.h5", ring_mib=256)
    camera = receiver.emulate("--scene speckle --speckle-decay 0.08 --fps 500 --frames 1520 --faults frame-loss=0.1")
    wait_until(Path("run_00001.h5").exists)
    follower = Background(f"xpcs run_00001.h5 {RINGS} --frame-time 1 --follow --ranks 2 --out followed.hdf")
    camera.finish()
    lost = 1500 - receiver.finish(status=3).books[0]
    assert lost > 110
    summary = follower.finish().summary
    assert (summary["frames"], summary["frames_lost"]) == (1500, lost)

    got = correlate(f"run_00001.h5 {RINGS} --frame-time 1")
    np.testing.assert_array_equal(Results("followed.hdf").g2, got.g2)
    ratios = got.fit("rate") / (0.08 * got.fit("mean_q_squared") / (480 * Q_PER_PIXEL) ** 2)
    # The rings are independent, so their scatter is the statistical error. Closing the gaps would give 1.11.
    error = ratios.std(ddof=1) / np.sqrt(len(ratios))
    assert abs(ratios.mean() - 1) < 3 * error < 0.03
    np.testing.assert_allclose(got.fit("contrast"), 0.25, rtol=0.12)
    assert got.summary["q_exponent"] == pytest.approx(-2, abs=0.1)


@pytest.mark.usefixtures("_emulators_dark")
def test_frames_that_are_not_whole_are_absent_also_after_export():
    run = emulated_run("--frames 40 --faults skip@5+2,drop@9:3,bad@20:4")
    got = correlate(f"run.h5 {BEAM} --rings 2 --subrings 2")
    present = run.status == 0
    present[20] = False
    assert got.summary["frames_lost"] == 4
    got.assert_correlates(run.images(), present)

    done = fccd("export run.h5 --to imm --out run.imm")
    assert done.summary["frames_left_out"] == 3
    assert "xpcs-eigen" in done.log
    images, numbers = read_imm("run.imm")
    assert np.array_equal(numbers, np.flatnonzero(run.status == 0))
    assert np.array_equal(images, run.images()[numbers])

    with h5py.File("run.h5", "r+") as file:
        file["entry/data/frame_number"][25:] += 65536
    assert "another starts at frame 25" in fccd(f"xpcs run.h5 {BEAM} --out x.hdf", status=2).log
    correlate(f"run.h5 {BEAM} --rings 2 --subrings 2 --first-frame 25").assert_correlates(run.images()[25:])
    assert correlate(f"run.h5 {BEAM} --frames 25").summary["frames"] == 25

    dense = emulated_run("--frames 40 --faults skip@5+2,drop@9:3,bad@20:4", "dense", "dense.h5")
    correlate(f"dense.h5 {BEAM} --rings 2 --subrings 2").assert_correlates(np.nan_to_num(dense.images()), present)
    emulated_run("--frames 3", "raw", "raw.h5")
    assert "no dark taken off" in fccd(f"xpcs raw.h5 {BEAM} --out x.hdf", status=2).log


@pytest.mark.usefixtures("_emulators_dark")
def test_photons_are_counted_and_the_histogram_calibrates_them():
    dense = emulated_run("--frames 12 --occupancy 0.01 --faults skip@4", "dense")
    sums = np.array([clusters(image, (100, 900), (150, 1000), 2) for image in np.nan_to_num(dense.images())])
    limits = "--photon-seed-min 100 --photon-seed-max 900 --photon-sum-min 150 --photon-sum-max 1000 --photon-pixels 2"
    done = fccd(f"photons run.h5 {limits} --histogram sums.csv --out sums.h5")
    assert np.array_equal(Run("sums.h5").images(), sums)
    histogram = np.loadtxt("sums.csv", delimiter=",", skiprows=1)[:, 1]
    assert np.array_equal(histogram, np.bincount(sums[sums > 0].astype(int), minlength=4096))
    assert done.summary["histogram_peak"] == pytest.approx(320, abs=12)

    fccd(f"photons run.h5 {limits} --adu-per-photon 325 --ranks 2 --out photons.h5")
    counted = Run("photons.h5")
    assert np.array_equal(counted.images(), np.floor(sums / 325 + 0.5))
    assert np.array_equal(counted.status, dense.status)
    direct = correlate(f"run.h5 {BEAM} --rings 2 --photons on {limits} --adu-per-photon 325")
    assert np.array_equal(direct["fccd/photon_histogram"], histogram)
    np.testing.assert_array_equal(direct.g2, correlate(f"photons.h5 {BEAM} --rings 2").g2)


@pytest.mark.usefixtures("_repeater")
@pytest.mark.parametrize("ranks", [2, 4])
def test_the_daemon_correlates_live_what_its_file_gives_offline(ranks):
    scene = "--scene speckle --occupancy 0.3 --speckle-decay 0.2 --faults frame-loss=0.05"
    daemon = Daemon(f"--emulate --ranks {ranks} {scene} --xpcs on {RINGS} --dark-frames 30 --two-time 2,12")
    daemon["cam1:Acquire"] = 1
    assert (daemon["Xpcs1:State_RBV"], daemon["Status1:State_RBV"]) == ("Error", "Idle")
    assert "needs a dark" in daemon["Xpcs1:Message_RBV"]

    daemon["Dark1:Take"] = 1
    assert daemon["Status1:FramesExpected_RBV"] == 3 * 30
    daemon["Xpcs1:Mask"] = "rect 0 0 99 91"
    wait_until(lambda: not daemon["Xpcs1:Labels"].reshape(92, 960)[:, :100].any())
    daemon["Xpcs1:Mask"] = "square"
    assert daemon["Xpcs1:Mask_RBV"] == "rect 0 0 99 91"

    daemon.set("cam1", ImageMode="Continuous", AcquirePeriod=0.002)
    daemon.set("Xpcs1", Bin=12, Precision=0.1)
    daemon.start("Sparse1:Capture")
    daemon.start("cam1:Acquire")
    wait_until(lambda: daemon["Xpcs1:Enough_RBV"] == "Yes" and daemon["Xpcs1:Frames_RBV"] > 600)
    daemon["cam1:Acquire"] = 0
    wait_until(lambda: daemon["cam1:Acquire_RBV"] == "Done")
    daemon["Sparse1:Capture"] = 0
    wait_until(lambda: daemon["Sparse1:Capture_RBV"] == "Done")

    live = Results(daemon["Xpcs1:FullFileName_RBV"])
    options = f"{RINGS} --mask rect,0,0,99,91 --two-time 2,12 --two-time-size 512"
    offline = correlate(f"{daemon['Sparse1:FullFileName_RBV']} {options}")
    assert daemon["Xpcs1:FramesSkipped_RBV"] == 0
    assert daemon["Xpcs1:FramesLost_RBV"] == offline.summary["frames_lost"] > 0
    for name in (name for name in offline.data if name.startswith(("xpcs/", "fccd/fit/"))):
        np.testing.assert_array_equal(live[name], offline[name], name)
    np.testing.assert_allclose(daemon["Xpcs1:G2"].reshape(12, -1), offline.g2.T, rtol=1e-6)
    np.testing.assert_allclose(daemon["Xpcs1:Delays"], offline.delays * offline.summary["frame_time_s"], rtol=1e-6)
    assert daemon["Xpcs1:RelaxationTime_RBV"] == offline.fit("time")[11]
    assert daemon["Xpcs1:Contrast_RBV"] == pytest.approx(0.25, abs=5 * daemon["Xpcs1:ContrastError_RBV"])
    assert daemon["Xpcs1:TwoTimeBin_RBV"] == 12
    assert daemon["Xpcs1:TwoTime"][1] == offline["xpcs/twotime/correlation_map/c2_00002"][0, 1]
    daemon.stop()
