"""Runs over UDP on the loopback address."""

import os
import signal
import socket
import time
from pathlib import Path

import captures
import cin
import numpy as np
import pytest
from harness import STRIP, Receiver, Run, fccd, wait_until, write_capture

ACQUIRE = f"acquire {STRIP} --out run.h5"


def test_live_equals_replay_under_every_kind_of_fault(lit):
    frames = cin.packets(lit, 65530)
    del frames[1][0], frames[2][10], frames[3][-1]
    frames[4][5:7] = frames[4][6], frames[4][5]
    frames[5][-1], frames[6][0] = frames[6][0], frames[5][-1]
    frames[7] = [b"", bytes(7), bytes(9000), *(packet for packet in frames[7] for _ in "12"), frames[0][3]]
    frames[8] = frames[9] = []
    write_capture("faulty.pcap", frames)
    replayed = fccd(f"replay faulty.pcap {STRIP} --out replayed.h5", 3)

    receiver = Receiver(f"{ACQUIRE} --frames 12 --ranks 2")
    receiver.send(frames)
    live = receiver.finish(3)

    run = Run("run.h5")
    assert live.books == replayed.books == run.books == (7, 3, 2)
    assert run.counters == Run("replayed.h5").counters
    assert run.data["lost"].tolist() == [[1, 0, 1], [2, 10, 1], [3, 21, 1]]
    assert run.number.tolist() == list(range(65530, 65542))
    assert (np.diff(run.time) > 0).all()
    assert run.time[0] == pytest.approx(time.time(), abs=120)
    run.assert_holds(lit)


@pytest.mark.parametrize(("lost", "books"), [(1, (11, 1, 0)), (22, (11, 0, 1)), (66, (9, 0, 3))])
def test_a_run_ends_although_its_end_is_lost(lit, lost, books):
    receiver = Receiver(f"{ACQUIRE} --frames 12")
    packets = [packet for frame in cin.packets(lit) for packet in frame][:-lost]
    receiver.send([packets[at : at + 22] for at in range(0, len(packets), 22)])
    assert receiver.finish(3).books == Run("run.h5").books == books


def test_silence_ends_a_long_run_but_not_one_with_an_external_trigger(lit):
    frames = cin.packets(lit)
    internal = Receiver(f"{ACQUIRE} --frames 100000 --timeout 0.5")
    external = Receiver(f"acquire {STRIP} --out external.h5 --frames 12 --timeout 0.5 --trigger external")
    external.send(frames[:6])
    internal.send(frames[:6])
    result = internal.finish(3)
    assert "fell silent" in result.log
    assert result.books == (6, 0, 0)
    time.sleep(1)
    external.send(frames[6:])
    assert external.finish().books == (12, 0, 0)


@pytest.mark.parametrize("first", [100, 40_000, 65_000])
@pytest.mark.usefixtures("emulated_loop")
def test_a_camera_restart_ends_the_run_and_invents_no_frames(first):
    receiver = Receiver(f"{ACQUIRE} --frames 100")
    receiver.emulate(f"--frames 100 --first-number {first} --faults stray@5:3,restart@20")
    result = receiver.finish(3)
    assert "restarted" in result.log
    assert result.books == Run("run.h5").books == (20, 0, 0)


def test_a_second_sender_is_counted_and_kept_out(emulated_loop):
    receiver = Receiver(f"{ACQUIRE} --frames 150")
    receiver.emulate("--frames 150 --faults pause@30=1")
    wait_until(lambda: fccd("info run.h5").summary["frames"] > 0)
    receiver.send(cin.packets(cin.lit_images(3), 30))
    assert receiver.finish().summary["packets_foreign"] == 66
    Run("run.h5").assert_holds(emulated_loop[np.arange(150) % 15])


@pytest.mark.usefixtures("emulated_loop")
def test_a_wrong_geometry_fails_at_once_and_spares_the_older_file():
    Path("run.h5").write_text("yesterday")
    receiver = Receiver(f"{ACQUIRE} --overwrite --ranks 2")
    receiver.emulate("--geometry 960x90")
    assert "175496 bytes long, but the geometry 960x92 needs 179336" in receiver.finish(2).log
    assert [path.read_text() for path in Path().glob("run*")] == ["yesterday"]


@pytest.mark.usefixtures("dark")
def test_an_idle_receiver_sleeps_says_what_to_check_and_keeps_its_port():
    receiver = Receiver(f"{ACQUIRE} --ranks 2")
    assert "in use" in fccd(f"acquire {STRIP} --out second.h5 --listen {receiver.address}", 2).log
    wait_until(lambda: f"no frame has arrived at {receiver.address}" in receiver.log)
    assert "MTU" in receiver.log
    for rank in (0, 1):
        stat = Path(f"/proc/{receiver.rank(rank)}/stat")
        states = [time.sleep(0.01) or stat.read_text().rpartition(")")[2].split()[0] for _ in range(50)]
        assert states.count("S") > 25  # a rank that spins is never asleep
    receiver.process.terminate()
    assert "no frame was stored" in receiver.finish(1).log
    assert not list(Path().glob("run*")) + list(Path().glob("second*"))


def test_kernel_drops_are_counted_apart(lit):
    receiver = Receiver(f"{ACQUIRE} --frames 12 --socket-mib 1")
    frames = cin.packets(lit)
    receiver.send(frames[:2])
    receiver.process.send_signal(signal.SIGSTOP)
    receiver.send(frames[2:])
    receiver.process.send_signal(signal.SIGCONT)
    summary = receiver.finish(3).summary
    assert summary["packets_dropped_by_kernel"] == 12 * 22 - summary["packets_received"] > 0
    assert summary["frames_dropped_by_ring"] == 0
    Run("run.h5").assert_holds(lit)


@pytest.mark.usefixtures("dark")
def test_a_clipped_socket_buffer_is_reported_in_milliseconds():
    if int(Path("/proc/sys/net/core/rmem_max").read_text()) >= 1000 * 2**20:
        pytest.skip("this host grants any buffer")
    unprivileged = ["setpriv", "--bounding-set=-net_admin"] if os.geteuid() == 0 else []
    log = Receiver(f"{ACQUIRE} --socket-mib 1000", launcher=unprivileged).log
    assert "not the 1000 MiB requested" in log
    assert " ms " in log
    assert "sysctl net.core.rmem_max=1048576000" in log


def test_a_full_ring_drops_whole_frames_and_the_run_recovers(emulated_loop):
    receiver = Receiver(f"{ACQUIRE} --frames 400 --ranks 2", ring_mib=2)
    os.kill(receiver.rank(1), signal.SIGSTOP)
    receiver.emulate("--frames 400 --fps 200 --faults pause@300=1.5")
    wait_until(lambda: "found the ring full" in receiver.log)
    os.kill(receiver.rank(1), signal.SIGCONT)
    result = receiver.finish(3)
    assert result.summary["frames_dropped_by_ring"] == result.summary["frames_missing"] > 0
    assert result.summary["frames_partial"] == result.summary["packets_dropped_by_kernel"] == 0
    run = Run("run.h5")
    assert run.status[-1] == 0
    run.assert_holds(emulated_loop[np.arange(400) % 15])


def test_a_live_dark_equals_the_dark_of_its_capture(dark):
    receiver = Receiver("dark --geometry 960x92 --frames 40 --out live.h5 --ranks 3")
    receiver.send(cin.packets(dark))
    receiver.finish()
    fccd("replay dark.pcap --geometry 960x92 --dark live.h5 --out a.h5")
    fccd(f"replay dark.pcap {STRIP} --out b.h5")
    assert np.array_equal(Run("a.h5").detector["threshold"], Run("b.h5").detector["threshold"])


def test_record_keeps_every_datagram_and_opens_the_stream(lit):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as camera:
        camera.bind(("127.0.0.1", 0))
        camera.settimeout(30)
        receiver = Receiver(f"record --frames 12 --out run.pcap --camera 127.0.0.1:{camera.getsockname()[1]}")
        assert "{}:{}".format(*camera.recvfrom(100)[1]) == receiver.address
    frames = [[b"junk"], *cin.packets(lit)]
    receiver.send(frames)
    assert receiver.finish().books == (12, 0, 0)
    assert captures.datagrams_in(Path("run.pcap")) == [datagram for frame in frames for datagram in frame]
    fccd(f"replay run.pcap {STRIP} --out run.h5")
    Run("run.h5").assert_holds(lit)
