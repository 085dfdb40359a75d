"""The viewer as a process: its display, or the lack of one. Its widgets are tested in tests/gui."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from beamline import Daemon
from harness import STRIP, fccd, wait_until


@pytest.fixture(autouse=True)
def _no_display(monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))


@pytest.fixture
def x_server(monkeypatch):
    if not shutil.which("Xvfb"):
        assert not os.environ.get("CI"), "CI needs Xvfb"
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield server
        server.terminate()


def png_size(name):
    header = Path(name).read_bytes()
    return int.from_bytes(header[16:20]), int.from_bytes(header[20:24])


@pytest.mark.parametrize("words", ["serve --gui --emulate --ranks 2", "view"])
def test_with_no_display_the_alternative_is_named(words):
    assert "no display" in fccd(words, 2).log
    assert "view --attach" in fccd(words, 2).log


def test_a_display_that_does_not_answer_is_no_crash(x_server):
    x_server.terminate()
    x_server.wait()
    assert "display cannot be opened" in fccd("serve --gui --emulate", 2).log


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_run_goes_on_when_its_display_goes_away(x_server, ranks):
    daemon = Daemon(f"--gui --emulate --ranks {ranks}")
    daemon.set("cam1", ImageMode="Multiple", NumImages=200)
    daemon.start("HDF1:Capture")
    daemon.start("cam1:Acquire")
    wait_until(lambda: daemon["cam1:NumImagesCounter_RBV"] > 20)
    x_server.terminate()
    wait_until(lambda: "The daemon runs on" in daemon.log)
    wait_until(lambda: daemon["cam1:Acquire_RBV"] == "Done")
    daemon.stop()
    summary = fccd("info data/image_000001.h5").summary
    assert (summary["frames_whole"], summary["complete"]) == (200, True)


@pytest.mark.usefixtures("lit")
def test_a_screenshot_needs_no_display_and_follows_the_scale_factor(monkeypatch):
    fccd(f"replay lit.pcap {STRIP} --out run.h5")
    assert fccd("view run.h5 --screenshot run.png").summary["pictures"] == 1
    assert png_size("run.png") == (1366, 768)
    assert "exists" in fccd("view run.h5 --screenshot run.png", 2).log
    monkeypatch.setenv("QT_SCALE_FACTOR", "2")
    fccd("view run.h5 --screenshot run.png --overwrite")
    assert png_size("run.png") == (2732, 1536)
    assert "lit.pcap is not an HDF5 file" in fccd("view lit.pcap --screenshot lit.png", 2).log


def test_a_daemon_is_found_by_its_host_and_prefix(monkeypatch):
    daemon = Daemon("--emulate")
    daemon["cam1:Acquire"] = 1
    monkeypatch.delenv("EPICS_CA_ADDR_LIST")
    host = f"--host 127.0.0.1:{os.environ['EPICS_CAS_SERVER_PORT']}"
    assert fccd(f"view --attach {daemon.prefix} {host} --screenshot x.png").summary["pictures"] == 1
    assert "no daemon answers" in fccd(f"view --attach OTHER: {host} --screenshot y.png", 2).log
    assert not Path("y.png").exists()


@pytest.mark.usefixtures("lit")
def test_an_xpcs_report_is_one_page_and_replaces_nothing():
    fccd(f"replay lit.pcap {STRIP} --out run.h5")
    correlate = "xpcs run.h5 --distance 4 --energy 8 --rings 2 --report page.png --ranks 2"
    fccd(f"{correlate} --out first.hdf")
    assert png_size("page.png")[0] == 1366
    assert "page.png" in fccd(f"{correlate} --out second.hdf", 2).log
    assert not Path("second.hdf").exists()
