import os
import shutil
import subprocess
from pathlib import Path

import cin
import pytest
from beamline import Daemon, tool
from harness import ROOT, SANITIZED, Background, Run, fccd, write_capture


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    for job in Background.started:
        job.process.kill()
        job.process.wait()
    Background.started = ()
    shutil.rmtree(tmp_path)


@pytest.fixture
def _true_memory():
    if SANITIZED:
        pytest.skip("sanitizers take memory of their own")


@pytest.fixture
def reference_data():
    folder = Path(os.environ.get("FCCD_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        assert not os.environ.get("CI"), f"CI needs the reference data in {folder}"
        pytest.skip("the reference data is absent; FCCD_TEST_DATA names its folder")
    return folder


@pytest.fixture
def dark():
    """Leaves dark.h5, for the sensor of `cin.lit_images`, and gives the frames that it was made from."""
    images = cin.dark_images(40)
    write_capture("dark.pcap", cin.packets(images))
    fccd("dark dark.pcap --geometry 960x92 --out dark.h5")
    return images


@pytest.fixture
def lit(dark):
    """Leaves lit.pcap as well, and gives its images."""
    images = cin.lit_images(12)
    write_capture("lit.pcap", cin.packets(images))
    return images


@pytest.fixture
def emulated_loop():
    """Leaves dark.h5 for the emulator's sensor, and gives the words of its loop of hits."""
    fccd("emulate --geometry 960x92 --scene dark --frames 100 --out dark.pcap")
    fccd("dark dark.pcap --geometry 960x92 --out dark.h5")
    fccd("emulate --geometry 960x92 --frames 15 --out loop.pcap")
    fccd("replay loop.pcap --geometry 960x92 --storage raw --out loop.h5")
    return Run("loop.h5").images()


@pytest.fixture(scope="session")
def _repeater():
    """Otherwise the first client starts one that outlives the tests, and keeps their pipes open."""
    with subprocess.Popen([tool("caRepeater")], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as repeater:
        yield
        repeater.kill()


@pytest.fixture
def daemon(_repeater):
    """With its emulated camera. No test may make it take a forbidden step."""
    daemon = Daemon("--emulate --ranks 2")
    yield daemon
    assert daemon.stop().summary["violations"] == []
