"""Darks that are missing, mismatched, stale or spoilt."""

from pathlib import Path

import captures
import cin
import h5py
import numpy as np
import pytest
from harness import STRIP, Run, fccd, write_capture


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--geometry 960x92", "needs --dark"),
        ("--geometry 960x92 --dark none.h5", "none.h5: No such file"),
        ("--geometry 960x92 --dark lit.pcap", "lit.pcap is not an HDF5 file"),
        ("--geometry 960x92 --dark cut.h5", "cut.h5 is"),
        ("--geometry 960x92 --dark other.h5", "other.h5 holds no dark"),
        ("--geometry 960x960 --dark dark.h5", "taken at 960x92, but this run is 960x960"),
    ],
)
@pytest.mark.parametrize("command", ["replay lit.pcap", "acquire --listen 127.0.0.1:0 --ranks 2"])
@pytest.mark.usefixtures("lit")
def test_a_run_without_a_fitting_dark_is_refused_before_it_starts(command, options, cause):
    Path("cut.h5").write_bytes(Path("dark.h5").read_bytes()[:300_000])
    h5py.File("other.h5", "w").close()
    result = fccd(f"{command} {options} --out run.h5", 2)
    assert cause in result.log
    assert len(result.log.splitlines()) == 1
    assert not list(Path().glob("run*"))


def test_partial_and_over_exposed_frames_are_left_out():
    images = cin.dark_images(20)
    images[0] += 1000
    frames = cin.packets(images)
    del frames[5][7]
    write_capture("dark.pcap", frames)
    assert "--skip-frames" in fccd("dark dark.pcap --geometry 960x92 --out spoilt.h5", 3).log

    assert fccd("dark dark.pcap --geometry 960x92 --skip-frames 1 --out dark.h5", 3).books == (18, 1, 0)
    with h5py.File("dark.h5") as file:
        expected, _ = cin.dark_and_noise(np.delete(images, [0, 5], axis=0))
        assert np.array_equal(file["entry/instrument/detector/dark"], expected.astype(np.float32))
    assert fccd("info dark.h5").summary["frames"] == 18


def test_one_frame_is_refused():
    write_capture("dark.pcap", cin.packets(cin.dark_images(1)))
    assert "at least 2" in fccd("dark dark.pcap --geometry 960x92 --out dark.h5", 2).log
    assert not list(Path().glob("dark.h5*"))


@pytest.mark.parametrize(("scene", "warns"), [("dark", False), ("speckle", True)])
def test_light_in_a_dark_is_noticed(scene, warns):
    fccd(f"emulate --geometry 960x92 --scene {scene} --frames 100 --out dark.pcap")
    assert ("hit by light" in fccd("dark dark.pcap --geometry 960x92 --out dark.h5").log) == warns


def test_a_stuck_pixel_is_recorded_but_not_masked(dark):
    dark[:, 3, 4] = 4000
    write_capture("dark.pcap", cin.packets(dark))
    fccd("dark dark.pcap --geometry 960x92 --out dark.h5 --overwrite")
    dark[1, 3, 4] = 4001
    write_capture("lit.pcap", cin.packets(dark[:2]))
    fccd(f"replay lit.pcap {STRIP} --out run.h5")
    run = Run("run.h5")
    assert np.argwhere(run.detector["pixel_mask"]).tolist() == [[3, 4]]
    assert run.images()[:, 3, 4].tolist() == [0, 1]


def test_another_exposure_or_day_is_warned_of(lit):
    fccd("dark dark.pcap --geometry 960x92 --exposure 0.01 --out dark.h5 --overwrite")
    assert "warning" not in fccd(f"replay lit.pcap {STRIP} --exposure 0.01 --out a.h5").log
    assert "exposure of 0.01 s" in fccd(f"replay lit.pcap {STRIP} --exposure 0.1 --out b.h5").log
    write_capture("late.pcap", cin.packets(lit), start=captures.START + 86400)
    assert "stale" in fccd(f"replay late.pcap {STRIP} --out c.h5").log


@pytest.mark.parametrize("counts", [0, 17, -17])
@pytest.mark.usefixtures("emulated_loop")
def test_a_pedestal_that_shifts_by_three_sigma_raises_the_alarm(counts):
    fccd(f"emulate --geometry 960x92 --frames 100 --faults shift@40={counts} --out lit.pcap")
    result = fccd(f"replay lit.pcap {STRIP} --out run.h5")
    assert result.summary["baseline_alarms"] == (4 if counts else 0)
    assert ("at frame 48 the baseline" in result.log) == bool(counts)
