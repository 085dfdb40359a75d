"""The daemon's state machine, files and guards, through Channel Access."""

import os
import resource
import signal
import socket
import subprocess
import time
from pathlib import Path

import cin
import h5py
import numpy as np
import pytest
from beamline import Daemon, OutsideIoc, run_tool, tool
from harness import Background, Run, fccd, wait_until

pytestmark = pytest.mark.usefixtures("_repeater")


def closed_file(daemon, block):
    daemon[f"{block}:Capture"] = 0
    wait_until(lambda: daemon[f"{block}:Capture_RBV"] == "Done")
    return Run(daemon[f"{block}:FullFileName_RBV"])


def take_darks(daemon):
    daemon["Dark1:NumFrames"] = 30
    daemon["Dark1:Take"] = 1
    assert daemon["Dark1:Valid_RBV"] == "Yes"


def keep_acquiring(daemon):
    daemon.set("cam1", ImageMode="Continuous", AcquirePeriod=0.005)
    daemon.start("cam1:Acquire")
    wait_until(lambda: daemon["cam1:NumImagesCounter_RBV"] > 0)


def test_darks_then_a_sparse_and_a_raw_file_of_the_same_frames(daemon):
    daemon["Sparse1:Capture"] = 1
    assert (daemon["Sparse1:WriteStatus"], daemon["Sparse1:Capture_RBV"]) == ("Write error", "Done")
    assert "needs a dark" in daemon["Sparse1:WriteMessage"]

    take_darks(daemon)
    assert "hit by light" not in daemon.log
    assert fccd(f"info {daemon['Dark1:FilePath_RBV']}").summary["gain_ranges"] == ["sensitive", "x4", "x8"]
    daemon.set("cam1", ImageMode="Multiple", NumImages=7)
    daemon.start("Sparse1:Capture")
    daemon.start("HDF1:Capture")
    for gain in ("Auto", "x2"):
        daemon["cam1:FCRICGain"] = gain
        daemon["cam1:Acquire"] = 1

    raw, sparse = closed_file(daemon, "HDF1"), closed_file(daemon, "Sparse1")
    assert raw.books == sparse.books == (14, 0, 0)
    assert (raw.images()[:7] < 0x2000).all()
    assert (raw.images()[7:] >> 14 == 2).all()
    sparse.assert_holds(raw.images())
    assert sparse.counters["pixels_without_dark"] == 0
    assert daemon["Sparse1:Total_RBV"] == sparse.images()[7:].sum()
    assert daemon["Sparse1:NumFlushed_RBV"] == 14


def test_dense_storage_frame_store_and_a_new_geometry(daemon):
    daemon.set("cam1", SizeY=20, OverscanCols=2, FrameStr=2, ImageMode="Multiple", NumImages=4)
    assert (daemon["cam1:SizeX_RBV"], daemon["HDF1:ArraySize0_RBV"], daemon["HDF1:ArraySize1_RBV"]) == (1152, 1152, 20)
    take_darks(daemon)
    daemon["HDF1:Storage"] = "Dense"
    daemon.start("HDF1:Capture")
    daemon["cam1:Acquire"] = 1
    run = closed_file(daemon, "HDF1")
    assert run.images().shape == (4, 20, 1152)
    assert run.counters["frames_skipped"] == 2
    np.testing.assert_equal(
        run.images()[-1].ravel() + np.floor(run.darks()[0] + 0.5).ravel(), daemon["image1:ArrayData"]
    )


def test_completion_of_a_one_waits_and_a_zero_is_taken_meanwhile(daemon):
    daemon.set("cam1", ImageMode="Continuous", TriggerMode="External 1")
    for name in ("HDF1:Capture", "cam1:Acquire"):
        daemon.pv(name).put(1, use_complete=True)
    wait_until(lambda: daemon["HDF1:NumCaptured_RBV"] > 5)
    run_tool("caput", daemon.prefix + "cam1:Acquire", "1")
    assert daemon["cam1:AcquireBusy"] == "Acquiring"
    assert not daemon.pv("HDF1:Capture").put_complete
    for name in ("HDF1:Capture", "cam1:Acquire"):
        assert run_tool("caput", "-c", "-w", "30", daemon.prefix + name, "0").stderr == ""
        wait_until(lambda name=name: daemon[name + "_RBV"] == "Done")
    wait_until(lambda: daemon.pv("HDF1:Capture").put_complete)
    assert Run(daemon["HDF1:FullFileName_RBV"]).complete
    assert daemon["cam1:DetectorState_RBV"] == "Idle"


def test_capture_in_mid_run_ends_by_itself_and_the_run_keeps_its_settings(daemon):
    take_darks(daemon)
    keep_acquiring(daemon)
    daemon.set("Sparse1", Sigma=9, NumCapture=10, FileName="mid", FileNumber=7)
    daemon["cam1:SizeY"] = 20
    daemon["Dark1:Take"] = 1
    assert "busy" in daemon.message
    daemon["Sparse1:Capture"] = 1
    run = Run("data/mid_000007.h5")
    assert (run.books, run.shape, daemon["Sparse1:FileNumber_RBV"]) == ((10, 0, 0), (92, 960), 8)
    assert fccd("info data/mid_000007.h5").summary["parameters"]["sigma"] == 4
    assert (daemon["Sparse1:Sigma_RBV"], daemon["cam1:Acquire_RBV"]) == (9, "Acquiring")


def test_stopping_capture_keeps_the_frames_that_are_still_queued():
    daemon = Daemon("--listen 127.0.0.1:0 --ranks 2")
    daemon["cam1:ImageMode"] = "Continuous"
    daemon.start("HDF1:Capture")
    daemon.start("cam1:Acquire")
    time.sleep(0.5)
    os.kill(daemon.rank(0), signal.SIGSTOP)
    fccd(f"emulate --geometry 960x92 --to {daemon.address} --frames 5")
    daemon["HDF1:Capture"] = 0
    time.sleep(1.5)
    assert daemon["HDF1:Capture_RBV"] == "Capturing"
    os.kill(daemon.rank(0), signal.SIGCONT)
    assert closed_file(daemon, "HDF1").books == (5, 0, 0)
    daemon["cam1:Power"] = "OFF"
    assert "only receives" in daemon.message
    daemon.stop()


def test_each_trigger_fills_its_places_whatever_is_lost():
    daemon = Daemon("--emulate --faults drop@0:0,skip@5,skip@6+3")
    daemon.set("cam1", ImageMode="Multiple", NumImages=3)
    daemon.start("HDF1:Capture")
    outcomes = []
    for _ in range(4):
        daemon["cam1:Acquire"] = 1
        outcomes.append(
            (
                daemon["Status1:State_RBV"],
                daemon["Status1:FramesMissing_RBV"],
                daemon.severity("Status1:FramesMissing_RBV"),
            )
        )
    assert outcomes == [("Idle", 0, 0), ("Idle", 1, 2), ("Error", 3, 2), ("Idle", 0, 0)]
    run = closed_file(daemon, "HDF1")
    assert run.status.tolist() == [1, 0, 0, 0, 0, 2, 2, 2, 2, 0, 0, 0]
    assert run.number.tolist() == list(range(12))
    daemon.stop()


@pytest.mark.parametrize("mishap", ["deleted", "full"])
def test_a_failed_writer_fails_the_run_and_the_next_is_clean(mishap):
    daemon = Daemon("--emulate", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**25, 2**25)))
    daemon.start("HDF1:Capture")
    keep_acquiring(daemon)
    if mishap == "deleted":
        os.unlink(daemon["HDF1:FullFileName_RBV"])
    wait_until(lambda: daemon["cam1:Acquire_RBV"] == daemon["HDF1:Capture_RBV"] == "Done")
    assert (daemon["cam1:DetectorState_RBV"], daemon["HDF1:WriteStatus"]) == ("Error", "Write error")
    assert daemon.severity("Status1:State_RBV") == daemon.severity("HDF1:WriteStatus") == 2
    assert mishap in daemon["HDF1:WriteMessage"]
    assert len(Run(daemon["HDF1:FullFileName_RBV"]).status) == daemon["HDF1:NumCaptured_RBV"] > 0

    daemon["cam1:ImageMode"] = "Single"
    daemon.start("HDF1:Capture")
    daemon["cam1:Acquire"] = 1
    assert closed_file(daemon, "HDF1").books == (1, 0, 0)
    assert (daemon["cam1:DetectorState_RBV"], daemon["HDF1:WriteStatus"]) == ("Idle", "Write OK")
    daemon.stop()


def test_a_file_is_not_given_frames_of_another_geometry_but_keeps_their_places(daemon):
    daemon.start("HDF1:Capture")
    daemon.set("cam1", SizeY=20, ImageMode="Multiple", NumImages=150_000, Acquire=1)
    assert "has changed since" in daemon.message
    daemon.set("cam1", SizeY=92, NumImages=2, Acquire=1)
    daemon["HDF1:Capture"] = 0
    wait_until(lambda: daemon["HDF1:Capture_RBV"] == "Done")
    with h5py.File(daemon["HDF1:FullFileName_RBV"]) as file:
        assert file["entry/data/status"][()].tolist() == [2] * 150_000 + [0, 0]


def test_a_failure_too_far_from_the_end_closes_the_file():
    daemon = Daemon("--emulate --faults restart@40")
    daemon.start("HDF1:Capture")
    daemon.set("cam1", ImageMode="Multiple", NumImages=10**9, Acquire=1)
    assert (daemon["HDF1:Capture_RBV"], daemon["HDF1:WriteStatus"]) == ("Done", "Write error")
    assert "too many to store as missing" in daemon["HDF1:WriteMessage"]
    run = Run(daemon["HDF1:FullFileName_RBV"])
    assert (run.books, run.complete) == ((40, 0, 0), False)
    daemon.stop()


def test_no_pv_names_a_file_outside_the_data_root(daemon):
    for folder in ("data-other", "elsewhere"):
        os.mkdir(folder)
    os.symlink(Path("elsewhere").absolute(), "data/link")
    Path("data/taken_000001.h5").write_text("yesterday")
    root = Path("data").absolute()
    for folder, name in (
        ("../", "x"),
        (f"{root}-other", "x"),
        (f"{root}/link", "x"),
        (str(root), "../x"),
        (str(root), "taken"),
    ):
        daemon.set("HDF1", CreateDirectory=-3, FilePath=folder, FileName=name, Capture=1)
        assert (daemon["HDF1:Capture_RBV"], daemon["HDF1:WriteStatus"]) == ("Done", "Write error")
    assert [path.name for path in Path().rglob("*.h5")] == ["taken_000001.h5"]
    for name in ("Dark1:FilePath", "cam1:BiasPath", "cam1:FirmwarePath"):
        daemon[name] = "../log0.txt"
        assert "outside the data root" in daemon.message
        assert daemon[name + "_RBV"] == ""


def test_nonsense_in_any_pv_is_refused_and_the_daemon_goes_on(daemon):
    for name, value in (
        ("cam1:AcquireTime", float("nan")),
        ("cam1:NumImages", 0),
        ("cam1:SizeY", 91),
        ("cam1:ImageMode", 9),
        ("HDF1:FileTemplate", "%s%s%n"),
        ("HDF1:FileName", "x" * 255),
        ("Stats1:NDArrayPort", "nowhere"),
    ):
        before, message = daemon[name], daemon.message
        daemon[name] = value
        assert daemon[name] == daemon[name + "_RBV"] == before
        assert daemon.message != message
        assert daemon.severity(name) == 3

    reference = subprocess.check_output([daemon.process.args[0], "reference"], text=True).split("## PVs")[1]
    for name, kind in (line.split("|")[1:3] for line in reference.splitlines() if line.startswith("| `")):
        pv = daemon.pv(name.strip(" `"))
        if kind.strip() == "setting":
            before = pv.get(as_string="char" in pv.type, use_monitor=False)
            texts = "char" in pv.type or "string" in pv.type
            for value in ("", "%n\n") if texts else (-1, 0, 2**31 - 1, *[float("nan")] * ("double" in pv.type)):
                pv.put(value % 2**15 if "enum" in pv.type else value, wait=True)
            pv.put(before, wait=True)
    daemon["cam1:Acquire"] = 1
    assert daemon.message == "1 frame, whole"


def test_a_stalled_client_holds_up_nobody(daemon):
    commands = (
        [tool("camonitor"), daemon.prefix + "image1:ArrayData"],
        [tool("pvmonitor"), daemon.prefix + "Pva1:Image"],
    )
    clients = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    try:
        daemon["cam1:Acquire"] = 1
        for client in clients:
            client.stdout.read(1)
            client.send_signal(signal.SIGSTOP)
        for _ in range(150):
            daemon["cam1:Acquire"] = 1
        assert daemon["image1:ArrayCounter_RBV"] == 151
    finally:
        for client in clients:
            client.kill()
            client.communicate()


def test_short_runs_leave_no_handle_or_thread_behind(daemon):
    def held():
        return [len(os.listdir(f"/proc/{daemon.rank(rank)}/{kind}")) for rank in (0, 1) for kind in ("fd", "task")]

    daemon.set("HDF1", FileWriteMode="Single", AutoSave="Yes")
    daemon["cam1:Acquire"] = 1
    before = held()
    for _ in range(50):
        daemon["cam1:Acquire"] = 1
    wait_until(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))
    assert [Run(path).books for path in sorted(Path("data").glob("image*"))] == [(1, 0, 0)] * 51


def test_settings_and_the_dark_come_back_but_actions_do_not():
    daemon = Daemon("--emulate --sigma 5", "AGAIN:")
    daemon.set("cam1", SizeY=20, AcquireTime=0.00123)
    take_darks(daemon)
    daemon.start("Sparse1:Capture")
    keep_acquiring(daemon)
    name = daemon["Sparse1:FullFileName_RBV"]
    daemon.stop()
    assert Run(name).complete

    Daemon("--emulate --sigma 6", "AGAIN:", geometry="")
    names = (
        "cam1:SizeY",
        "cam1:AcquireTime",
        "Sparse1:Sigma",
        "Sparse1:FileNumber",
        "Dark1:Valid",
        "cam1:Acquire",
        "Sparse1:Capture",
    )
    found = run_tool("caget", "-t", *(f"AGAIN:{name}_RBV" for name in names)).stdout.split()
    assert found == ["20", "0.00123", "6", "2", "Yes", "Done", "Done"]


@pytest.mark.parametrize("acquiring", [False, True])
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_rank_that_dies_or_hangs_ends_the_daemon_with_its_file_closed(acquiring, fate):
    daemon = Daemon("--emulate --ranks 2 --rank-timeout 2")
    daemon.start("HDF1:Capture")
    keep_acquiring(daemon) if acquiring else daemon.set("cam1", Acquire=1)
    os.kill(daemon.rank(0), fate)
    daemon.finish(1)
    assert Run("data/image_000001.h5").books[0] > 0


def test_a_signal_to_the_rank_that_receives_is_a_stop_and_no_loss(daemon):
    daemon.set("cam1", ImageMode="Multiple", NumImages=5000)
    daemon.start("HDF1:Capture")
    daemon.start("cam1:Acquire")
    wait_until(lambda: daemon["cam1:NumImagesCounter_RBV"] > 0)
    os.kill(daemon.rank(0), signal.SIGTERM)
    daemon.result = daemon.finish()
    run = Run("data/image_000001.h5")
    assert run.complete
    assert run.books == daemon.result.books == (len(run.status), 0, 0)


def test_outside_pvs_are_saved_and_the_shutter_is_put_back():
    outside = OutsideIoc(current=101.5, shutter=1)
    daemon = Daemon(
        f"--listen 127.0.0.1:0 --saved-pvs {outside.prefix}current,NOBODY --shutter-pv {outside.prefix}shutter"
    )
    daemon["Dark1:NumFrames"] = 10
    daemon.start("Dark1:Take")
    wait_until(lambda: outside["shutter"] == 0)
    Background(f"emulate --geometry 960x92 --scene dark --to {daemon.address} --frames 3000")
    wait_until(lambda: daemon["Dark1:Take_RBV"] == "Done")
    assert (outside["shutter"], daemon["Dark1:Valid_RBV"]) == (1, "Yes")

    daemon.start("HDF1:Capture")
    daemon["cam1:Acquire"] = 1
    assert cin.dark_and_noise(closed_file(daemon, "HDF1").images())[0].mean() == pytest.approx(4100, abs=30)
    with h5py.File(daemon["HDF1:FullFileName_RBV"]) as file:
        assert file[f"entry/parameters/pv:{outside.prefix}current"][()] == 101.5
        assert file["entry/parameters/pv:NOBODY"][()] == b"not connected"
    daemon.stop()


def test_access_security_guards_the_hardware():
    Path("site.acf").write_text("ASG(DEFAULT) { RULE(1, WRITE) }\nASG(HARDWARE) { RULE(1, READ) }\n")
    daemon = Daemon("--emulate --access-file site.acf")
    assert daemon.pv("cam1:Acquire").write_access
    assert not daemon.pv("cam1:Power").write_access
    run_tool("pvput", daemon.prefix + "cam1:Power", "0")
    assert daemon["cam1:Power"] == "ON"
    daemon.stop()
    Path("site.acf").write_text("ASG(DEFAULT { \n")
    assert "site.acf is not a valid" in fccd("serve --emulate --data-root data --access-file site.acf", 2).log


def test_by_default_it_listens_on_loopback_only(daemon):
    def sockets(protocol):
        ours = {os.readlink(link) for rank in (0, 1) for link in Path(f"/proc/{daemon.rank(rank)}/fd").iterdir()}
        rows = [line.split() for line in Path(f"/proc/net/{protocol}").read_text().splitlines()[1:]]
        return [row[1].split(":") for row in rows if f"socket:[{row[9]}]" in ours]

    loopback, pva_multicast, unbound = "0100007F", "800000E0", "00000000"
    served = {int(os.environ[name]) for name in ("EPICS_CAS_SERVER_PORT", "EPICS_PVA_BROADCAST_PORT")}
    assert {address for address, _ in sockets("tcp")} == {loopback}
    for address, port in sockets("udp"):
        # EPICS sends its beacons from sockets that it does not bind.
        assert address in (loopback, pva_multicast) or (address == unbound and int(port, 16) not in served)


def test_a_port_that_channel_access_cannot_share_is_named():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        port = str(other.getsockname()[1])
        environment = os.environ | {"EPICS_CAS_SERVER_PORT": port}
        assert f":{port}, " in fccd("serve --emulate --data-root .", 2, env=environment).log
