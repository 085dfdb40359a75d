"""Jobs across three hosts that share nothing but a file system and TCP, against the same jobs on one."""

import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from beamline import tool
from harness import STRIP, Background, Run, fccd, wait_until
from hosts import Cluster, address
from images import noise, write_landmarks

LISTEN = f"{address('blade0')}:49201"
FRAME_BYTES = 2 * 960 * 92


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    try:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    except (OSError, subprocess.CalledProcessError) as error:
        pytest.skip(f"no hosts can be made here, which takes unshare, nsenter, ip and the right to use them: {error}")
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(_cluster):
    yield _cluster
    _cluster.reset()


def across(cluster, words):
    """Gives the summary, and the bytes that each host has received and sent."""
    before = np.array(cluster.traffic())
    summary = Background(words, launcher=cluster.mpiexec).finish().summary
    return summary, (cluster.traffic() - before).T


def contents(path):
    """Every dataset but the settings and timings. Tables are split into columns, in which NaN equals NaN."""
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()]} if isinstance(item, h5py.Dataset) else {}))
    tables = {name: value for name, value in found.items() if np.asarray(value).dtype.names}
    columns = {
        name: {each: table[each] for each in table.dtype.names if each != "seconds"} for name, table in tables.items()
    }
    return {name: value for name, value in (found | columns).items() if not re.search("parameters/|started", name)}


def live(cluster, words, camera, launcher):
    job = Background(f"acquire {STRIP} --listen {LISTEN} --ring-mib 64 --out run.h5 {words}", launcher=launcher)
    wait_until(lambda: "listening on" in job.log)
    Background(f"emulate --geometry 960x92 --to {LISTEN} {camera}", launcher=cluster.on_switch)
    return job


def test_darks_and_a_replay(cluster):
    fccd("emulate --geometry 960x92 --scene dark --gain cycle --frames 300 --out dark.pcap")
    fccd("dark dark.pcap --geometry 960x92 --out dark.h5")
    summary, (received, _) = across(cluster, "dark dark.pcap --geometry 960x92 --out far.h5")
    assert summary["ranks"] == 3
    assert min(received[1:]) > 10 * FRAME_BYTES
    np.testing.assert_equal(contents("far.h5"), contents("dark.h5"))

    fccd("emulate --geometry 960x92 --scene speckle --frames 300 --out lit.pcap")
    events = fccd(f"replay lit.pcap {STRIP} --out near.h5").summary["events"]
    _, (received, sent) = across(cluster, f"replay lit.pcap {STRIP} --out far.h5 --overwrite")
    assert min(received[2], sent[2]) > FRAME_BYTES
    assert received[1] > 6 * events  # each came over the cable, by itself or in its frame
    np.testing.assert_equal(contents("far.h5"), contents("near.h5"))


def test_a_live_run_with_losses_and_its_xpcs(cluster, emulated_loop):
    camera = "--scene speckle --frames 200 --fps 500 --faults drop@5:3,skip@9+2,reorder=0.01"
    fccd(f"emulate --geometry 960x92 {camera} --out lit.pcap")
    fccd(f"replay lit.pcap {STRIP} --out near.h5", 3)
    before = cluster.traffic()[1][0]
    result = live(cluster, "--frames 200", camera, cluster.mpiexec).finish(3)
    far, near = Run("run.h5"), Run("near.h5")
    assert result.books == far.books == (197, 1, 2)
    assert cluster.traffic()[1][0] - before > 6 * result.summary["events"]
    np.testing.assert_equal(far.data | {"timestamp": 0}, near.data | {"timestamp": 0})

    correlate = "xpcs run.h5 --beam-y 45.5 --distance 4 --energy 8 --rings 6 --two-time all"
    fccd(f"{correlate} --out near.hdf")
    _, (_, sent) = across(cluster, f"{correlate} --out far.hdf")
    assert min(sent[0], sent[2]) > FRAME_BYTES / 2
    np.testing.assert_equal(contents("far.hdf"), contents("near.hdf"))


def test_a_laue_scan(cluster):
    scan = "--det 70,260,250,0.3,-0.2,0.3,512,512 --phase Ni --scan 6x4"
    fccd(f"laue simulate {scan} --grains 4 --out scan")
    fccd(f"laue index scan {scan} --out near.h5")
    summary, (_, sent) = across(cluster, f"laue index scan {scan} --out far.h5")
    assert summary["points_indexed"] == 24
    assert sent[2] > 20_000
    assert Path("far.csv").read_text() == Path("near.csv").read_text()
    np.testing.assert_equal(contents("far.h5"), contents("near.h5"))


@pytest.mark.parametrize("scheduler", ["odm", "sm"])
def test_a_warp(cluster, scheduler):
    tifffile.imwrite("in.tif", noise((2048, 2048)), tile=(128, 128))
    fixed = np.random.default_rng(1).uniform(0, 2048, (12, 2))
    write_landmarks(fixed @ [[0.97, 0.1], [-0.1, 0.97]] + 10 * np.sin(fixed / 300), fixed)
    words = f"warp in.tif --points points.csv --chunk 128 --scheduler {scheduler}"
    fccd(f"{words} --out near.tif")
    summary, (received, sent) = across(cluster, f"{words} --out far.tif")
    assert received[1] > summary["bytes_sent"] > 0
    assert sent[2] > 2**17
    assert np.array_equal(tifffile.imread("far.tif"), tifffile.imread("near.tif"))


def test_the_daemon_with_its_ioc_on_the_second_host(cluster, emulated_loop):
    # Ports and addresses of EPICS are then as a beamline has them, not as the other tests do.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("EPICS_")}
    words = f"serve {STRIP} --listen {LISTEN} --ring-mib 64 --epics-interface {address('blade1')}"
    daemon = Background(words, launcher=cluster.mpiexec, env=plain)
    wait_until(lambda: "listening for" in daemon.log)
    client = plain | {"EPICS_CA_AUTO_ADDR_LIST": "NO", "EPICS_CA_ADDR_LIST": address("blade1")}

    def put(*words):
        command = [*cluster.on("blade2"), tool("caput"), *words]
        subprocess.run(command, env=client, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    Background(f"emulate --geometry 960x92 --to {LISTEN} --fps 200 --frames 6000", launcher=cluster.on_switch)
    for name, value in (("cam1:ImageMode", "Multiple"), ("cam1:NumImages", "50"), ("Sparse1:Capture", "1")):
        put(f"FCCD:{name}", value)
    before = cluster.traffic()[1][0]
    put("-c", "-w", "30", "FCCD:cam1:Acquire", "1")
    daemon.process.terminate()
    summary = daemon.finish().summary
    assert summary["frames_expected"] == summary["frames_whole"] == 50
    assert cluster.traffic()[1][0] - before > 50 * FRAME_BYTES  # the daemon wants each frame raw too
    run = Run("sparse_000001.h5")
    run.assert_holds(emulated_loop[run.number % 15])


@pytest.mark.parametrize(("fate", "host"), [("cut off", "blade0"), ("cut off", "blade2"), ("killed", "blade2")])
def test_a_host_that_is_lost_spoils_no_frame(cluster, emulated_loop, fate, host):
    live(cluster, "--rank-timeout 1.5", "--fps 100 --frames 6000", [*cluster.mpiexec, "-disable-auto-cleanup"])
    stored = wait_until(lambda: fccd("info run.h5").summary["frames"])
    cluster.kill(host) if fate == "killed" else cluster.plug(host, False)
    wait_until(lambda: "still being written" not in fccd("info run.h5").summary["end_reason"])

    # When a whole host dies, Hydra kills the ranks of the others at once.
    assert ("killed" if fate == "killed" else "rank") in fccd("info run.h5").summary["end_reason"]
    run = Run("run.h5", swmr=fate == "killed")
    assert len(run.status) >= stored
    assert not run.complete
    run.assert_holds(emulated_loop[run.number % 15])
