"""Powering and loading the emulated camera with real configuration files, from a shell and through PVs."""

import shutil
import time
from pathlib import Path

import pytest
from beamline import Daemon, OutsideIoc
from harness import Background, fccd, wait_until

pytestmark = pytest.mark.usefixtures("_repeater")
FILES = "--firmware data/fpga.bit --timing data/timing.txt --fcric data/fcric.txt --bias data/bias.txt"


@pytest.fixture(autouse=True)
def config(reference_data):
    folder = reference_data / "cin/config"
    Path("data").mkdir()
    shutil.copyfile(folder / "20170526_125MHz_fCCD_Timing_xper.txt", "data/timing.txt")
    shutil.copyfile(folder / "20171012_125MHz_fCRIC_config_x8.txt", "data/fcric.txt")
    shutil.copyfile(folder / "20170328_80V_Bias_Settings.txt", "data/bias.txt")
    Path("data/fpga.bit").write_bytes(b"\xff" * 32 + bytes.fromhex("AA995566") + bytes(4000))
    return folder


class Camera(Background):
    def __init__(self, words=""):
        super().__init__(f"emulate --geometry 960x92 --control 127.0.0.1:0 {words}")
        wait_until(lambda: "opens at" in self.log)
        self.flags = f"--control {self.log.split()[2]} --camera {self.log.split()[-1]} --wait-scale 0.002"

    def stop(self):
        self.process.terminate()
        summary = self.finish().summary
        assert summary["violations"] == []
        return summary["register_changes"]


class Head(OutsideIoc):
    def __init__(self, **changes):
        super().__init__(**{"t1": -30, "t2": -25, "v4": 4.1, "v15": 15, "v30": -30, "switch": 0} | changes)
        self.flags = "--temperature-pvs {0}t1,{0}t2 --supply-pvs {0}v4,{0}v15,{0}v30 --supply-switch-pv {0}switch"
        self.flags = self.flags.format(self.prefix)


def test_power_goes_up_and_down_in_the_safe_order():
    camera, head = Camera(), Head()
    up = fccd(f"camera power-up {camera.flags} {head.flags} {FILES}").summary
    assert all(up[name] for name in ("power", "firmware", "front_panel", "bias", "clocks"))
    assert (up["volts"]["Bus12v"], up["volts"]["Gen3v3"]) == pytest.approx((12, 3.3), rel=0.01)
    assert head["switch"] == 1
    assert "bias or clocks are on" in fccd(f"camera load {camera.flags} --timing data/timing.txt", 2).log
    off = fccd(f"camera sensor-off {camera.flags}").summary
    assert (off["firmware"], off["bias"], off["clocks"]) == (True, False, False)
    fccd(f"camera load {camera.flags} --timing data/timing.txt")
    assert "temperature is unknown" in fccd(f"camera sensor-on {camera.flags} --bias data/bias.txt", 2).log
    on = fccd(f"camera sensor-on {camera.flags} {head.flags} --bias data/bias.txt").summary
    assert (on["bias"], on["clocks"]) == (True, True)

    down = fccd(f"camera power-down {camera.flags} {head.flags}").summary
    assert not any(down[name] for name in ("power", "firmware", "front_panel", "bias", "clocks"))
    assert head["switch"] == 0
    camera.stop()


@pytest.mark.parametrize(
    ("head", "cause"),
    [(None, "temperature is unknown"), ({"t2": 3}, "at 3.0 C"), ({"v15": 13}, "15 V supply is at 13.00 V")],
)
def test_bias_stays_off_unless_the_head_is_known_to_be_safe(head, cause):
    camera = Camera()
    assert cause in fccd(f"camera power-up {camera.flags} {Head(**head).flags if head else ''} {FILES}", 2).log
    assert not fccd(f"camera status {camera.flags}").summary["power"]
    camera.stop()


def test_every_sample_file_loads_as_its_own_kind_and_as_no_other(config):
    camera = Camera("--powered")
    kinds = {"fCRIC": "fcric", "Bias": "bias", "fCCD": "timing"}
    for file in config.glob("*.txt"):
        own = next(kind for mark, kind in kinds.items() if mark in file.name)
        for kind in kinds.values():
            log = fccd(f"camera load {camera.flags} --{kind} {file}", 2).log
            assert ("bias or clocks are on" if kind == own else "of another kind") in log
    assert camera.stop() == 0


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text + "\n8204 0003\n", "may not write 0003 to register 8204"),
        (lambda text: text[: text.rindex("8200")], "ends after 19 words"),
        (lambda text: text.replace("8200 0004", "8200 4"), "line 18: a line is"),
        (lambda text: "\ufeff" + text.replace(" ", "\t").upper().replace("\n", " # note\n\n"), "bias or clocks are on"),
    ],
)
def test_a_file_is_checked_whole_before_anything_is_sent(edit, cause):
    camera = Camera("--powered")
    Path("edited.txt").write_text(edit(Path("data/bias.txt").read_text()))
    assert cause in fccd(f"camera load {camera.flags} --bias edited.txt", 2).log
    assert camera.stop() == 0


def test_a_camera_that_does_not_answer_is_named():
    assert "does not answer" in fccd(f"camera status {Camera('--faults control-loss=1').flags}", 1).log


def test_the_daemon_boots_the_camera_and_protects_a_sensor_that_warms_up():
    camera, head = Camera(), Head()
    daemon = Daemon(f"--listen 127.0.0.1:0 {camera.flags} {head.flags} {FILES}")
    daemon["cam1:Boot"] = 1
    assert daemon["cam1:Bias_RBV"] == "ON"
    volts = [daemon[f"cam1:E:Bias{name}-I"] for name in ("PosH", "NegH", "NEdge", "VDDOut")]
    assert volts == pytest.approx([8, -3, 79.98, -23.99], abs=0.01)
    daemon["cam1:Acquire"] = 1
    assert daemon.message == "1 frame, whole"

    daemon.set("cam1", **{"E:BiasNEdge-SP": 50, "Cmd:WBias-Cmd": 1})
    assert "bias or clocks are on" in daemon.message
    daemon.set("cam1", **{"CameraPwr": "OFF", "Cmd:WBias-Cmd": 1, "FCRICUpload": 1})
    daemon["cam1:CameraPwr"] = "ON"
    wait_until(lambda: daemon["cam1:Bias_RBV"] == "ON")
    assert daemon["cam1:E:BiasNEdge-I"] == pytest.approx(50, abs=0.02)

    head["t1"] = 5
    wait_until(lambda: daemon["cam1:FPPower_RBV"] == "OFF")
    assert (daemon["cam1:Bias_RBV"], head["switch"]) == ("OFF", 0)
    assert "5.0 C" in daemon.message
    daemon.stop()
    camera.stop()


def test_a_restart_changes_nothing_in_a_running_camera():
    def changes(restart):
        camera = Camera("--powered")
        words = f"--listen 127.0.0.1:0 {camera.flags}"
        daemon = Daemon(words, f"KILLED{restart}:")
        daemon["cam1:ImageMode"] = "Continuous"
        daemon.start("cam1:Acquire")
        wait_until(lambda: daemon["cam1:NumImagesCounter_RBV"] > 100)
        daemon.process.kill()
        daemon.process.wait()
        if restart:
            again = Daemon(words, f"KILLED{restart}:")
            time.sleep(1.5)
            again.stop()
        return camera.stop()

    assert changes(restart=1) == changes(restart=0)
