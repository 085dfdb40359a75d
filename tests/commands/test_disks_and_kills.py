"""What is left of a run when the disk, a process or the terminal goes."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import STRIP, Background, Receiver, Run, fccd, wait_until

ACQUIRE = f"acquire {STRIP} --out run.h5"


def frames_in(path="run.h5"):
    return fccd(f"info {path}").summary["frames"]


def running(words=ACQUIRE, fps=200, **options):
    receiver = Receiver(words, **options)
    receiver.camera = receiver.emulate(f"--fps {fps} --frames {60 * fps}")
    wait_until(lambda: frames_in(words.split("--out ")[1].split()[0]) > 0)
    return receiver


def assert_sound(loop, path="run.h5", swmr=False):
    run = Run(path, swmr)
    assert len(run.status) > 0
    run.assert_holds(loop[run.number % 15])
    return run


@pytest.mark.usefixtures("lit")
def test_an_existing_file_is_replaced_only_on_request_and_only_by_a_good_run():
    Path("run.h5").write_text("yesterday")
    assert "--overwrite" in fccd(f"replay lit.pcap {STRIP} --out run.h5", 2).log
    fccd("replay lit.pcap --geometry 960x90 --storage raw --out run.h5 --overwrite", 2)
    assert [path.read_text() for path in Path().glob("run*")] == ["yesterday"]
    fccd(f"replay lit.pcap {STRIP} --out run.h5 --overwrite")
    assert Run("run.h5").complete


@pytest.mark.parametrize(
    ("out", "cause"),
    [("dark.h5", "both an input"), ("./lit.pcap", "both an input"), ("raid/run.h5", "no folder"), (".", "a folder")],
)
@pytest.mark.usefixtures("lit")
def test_an_impossible_output_is_refused_and_nothing_changes(out, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in fccd(f"replay lit.pcap {STRIP} --out {out} --overwrite", 2).log
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.usefixtures("lit")
def test_a_shorter_series_leaves_nothing_of_the_one_that_it_replaces():
    fccd(f"replay lit.pcap {STRIP} --roll-frames 4 --out run.h5")
    Path("run_00001.h5").unlink()
    assert "exists already" in fccd(f"replay lit.pcap {STRIP} --roll-frames 8 --out run.h5", 2).log
    fccd(f"replay lit.pcap {STRIP} --roll-frames 8 --out run.h5 --overwrite")
    assert sorted(path.name for path in Path().glob("run*")) == ["run_00001.h5", "run_00002.h5"]


def test_a_file_being_written_can_be_read_but_not_harmed(emulated_loop):
    receiver = running()
    assert not assert_sound(emulated_loop, swmr=True).complete
    assert "still being written" in fccd("info run.h5").summary["end_reason"]
    fccd("export run.h5 --to dense --out so_far.h5")
    assert "is writing it" in fccd(f"replay loop.pcap {STRIP} --out run.h5 --overwrite", 2).log
    assert "still being written" in fccd("repair run.h5", 2).log
    with h5py.File("run.h5", swmr=True):
        receiver.process.terminate()
        result = receiver.finish()
    assert assert_sound(emulated_loop).books == result.books


@pytest.mark.usefixtures("lit")
def test_a_lock_is_explained():
    hold = "import h5py; f = h5py.File('dark.h5', 'r+'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert "has it open for writing" in fccd(f"replay lit.pcap {STRIP} --out run.h5", 2).log
        holder.communicate(b"\n")


def limit_files_to(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_filling_disk_ends_the_run_with_a_closed_file(emulated_loop):
    receiver = running(f"{ACQUIRE} --ranks 2", **limit_files_to(16 * 2**20))
    result = receiver.finish(1)
    assert "the disk is full" in result.log
    run = assert_sound(emulated_loop)
    assert run.books == result.books
    assert not run.complete


@pytest.mark.usefixtures("lit")
def test_a_full_disk_is_refused_at_the_start():
    assert "the disk is full" in fccd(f"replay lit.pcap {STRIP} --out run.h5", 1, **limit_files_to(10**6)).log
    assert "the disk is full" in fccd("dark dark.pcap --geometry 960x92 --out new.h5", 1, **limit_files_to(10**5)).log
    assert not list(Path().glob("run*")) + list(Path().glob("new*"))


def test_a_write_that_fails_without_warning_leaves_the_last_commit(emulated_loop):
    receiver = running()
    resource.prlimit(receiver.process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    assert "fccd repair run.h5" in receiver.finish(1).log
    fccd("repair run.h5")
    assert not assert_sound(emulated_loop).complete


@pytest.mark.parametrize("mishap", [lambda: os.unlink("raid/run.h5"), lambda: os.rename("raid", "moved")])
def test_a_file_that_vanishes_ends_the_run_and_is_found_again(emulated_loop, mishap):
    os.mkdir("raid")
    receiver = running(f"acquire {STRIP} --out raid/run.h5")
    mishap()
    result = receiver.finish(1)
    assert "deleted or moved" in result.log
    assert assert_sound(emulated_loop, result.summary["files"][0]).books == result.books


def test_a_kill_costs_at_most_the_last_second(emulated_loop):
    receiver = running(fps=50)
    time.sleep(1.3)
    killed_at = time.time()
    receiver.process.kill()
    receiver.process.wait()
    run = assert_sound(emulated_loop, swmr=True)
    assert killed_at - run.time[-1] < 1
    assert not run.complete
    assert "killed" in fccd("info run.h5").summary["end_reason"]

    assert fccd("repair run.h5").summary["repaired"]
    assert assert_sound(emulated_loop).books == run.books
    assert not fccd("repair run.h5").summary["repaired"]


@pytest.mark.parametrize(("storage", "kills"), [("sparse", 30), ("raw", 5)])
def test_kills_in_the_middle_of_a_commit_leave_only_right_frames(emulated_loop, storage, kills):
    chance = random.Random(11)
    for _ in range(kills):
        Path("run.h5").unlink(missing_ok=True)
        receiver = Receiver(f"{ACQUIRE} --storage {storage}")
        camera = receiver.emulate("--fps 100 --frames 6000")
        # At this rate the file changes mostly in commits, which take a few milliseconds.
        time.sleep(chance.uniform(0.6, 0.9))
        changed = os.stat("run.h5").st_mtime_ns
        while os.stat("run.h5").st_mtime_ns == changed:
            pass
        time.sleep(chance.uniform(0, 0.002))
        for job in (receiver, camera):
            job.process.kill()
            job.process.wait()
        run = Run("run.h5", swmr=True)
        assert fccd("repair run.h5").summary["frames"] == len(run.status)
        for each in (run, Run("run.h5")):
            if storage == "raw":
                assert np.array_equal(each.images()[: len(each.status)], emulated_loop[each.number % 15])
            else:
                each.assert_holds(emulated_loop[each.number % 15])


@pytest.mark.parametrize(
    ("ranks", "target", "signals"),
    [
        (1, None, [signal.SIGINT]),
        (1, None, [signal.SIGHUP]),
        (2, None, [signal.SIGTERM, signal.SIGTERM]),
        (2, None, [signal.SIGHUP]),
        (2, 0, [signal.SIGTERM]),
        (3, 2, [signal.SIGINT]),
    ],
)
def test_a_signal_ends_in_a_drained_and_closed_file(emulated_loop, ranks, target, signals):
    receiver = running(f"{ACQUIRE} --ranks {ranks}")
    for each in signals:
        os.kill(receiver.process.pid if target is None else receiver.rank(target), each)
    result = receiver.finish()
    run = assert_sound(emulated_loop)
    assert run.complete
    assert run.books == result.books == (len(run.status), 0, 0)


def test_a_signal_with_a_full_queue_stores_what_was_queued(emulated_loop):
    receiver = Receiver(f"{ACQUIRE} --ranks 2")
    writer = receiver.rank(1)
    os.kill(writer, signal.SIGSTOP)
    receiver.emulate("--frames 150 --fps 500").finish()
    receiver.process.terminate()
    time.sleep(0.5)
    os.kill(writer, signal.SIGCONT)
    assert receiver.finish().books == assert_sound(emulated_loop).books == (150, 0, 0)


def test_the_ranks_close_the_file_when_the_supervisor_is_killed(emulated_loop):
    receiver = running(f"{ACQUIRE} --ranks 2")
    receiver.process.kill()
    receiver.process.communicate(timeout=60)
    assert assert_sound(emulated_loop).complete


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("victim", [0, 1, 2])
def test_a_rank_that_dies_or_hangs_ends_the_job_and_spoils_nothing(emulated_loop, victim, fate):
    receiver = running(f"{ACQUIRE} --ranks 3 --rank-timeout 2")
    ranks = [receiver.rank(number) for number in range(3)]
    os.kill(ranks[victim], fate)
    result = receiver.finish(1)
    if fate == signal.SIGSTOP:
        assert f"rank {victim} has not answered" in result.log
    run = assert_sound(emulated_loop, swmr=victim == 1)
    assert not run.complete
    assert victim == 1 or run.books == result.books
    wait_until(lambda: not any(Path(f"/proc/{pid}/exe").exists() for pid in ranks))


@pytest.mark.usefixtures("emulated_loop")
def test_the_ranks_shared_memory_has_no_name_that_a_kill_could_leave_behind():
    receiver = running(f"{ACQUIRE} --ranks 2")
    shared = [line for line in Path(f"/proc/{receiver.rank(0)}/maps").read_text().splitlines() if "/mpich_" in line]
    assert shared
    assert all(line.endswith("(deleted)") for line in shared)
    receiver.process.terminate()
    receiver.process.communicate(timeout=60)


def test_it_joins_a_job_that_mpiexec_started(lit, monkeypatch):
    launcher = shutil.which("mpiexec.gforker") or shutil.which("mpiexec")
    monkeypatch.setenv("UCX_TLS", "self,sm")
    result = Background(f"replay lit.pcap {STRIP} --out run.h5", launcher=[launcher, "-n", "3"]).finish()
    assert result.summary["ranks"] == 3
    Run("run.h5").assert_holds(lit)
