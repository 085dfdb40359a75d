"""What goes wrong. Each function takes one run from its start to its end, and says how it must end."""

import os
import signal
import time
from collections.abc import Callable

from . import disk
from .packet_faults import random_faults
from .run import Run
from .truth import SIGMA


def pause(run: Run, processes: list[int]) -> None:
    run.go_midway()
    for process in processes:
        os.kill(process, signal.SIGSTOP)
    time.sleep(min(run.chance.uniform(0.2, 4), 0.3 * run.seconds))
    for process in processes:
        os.kill(process, signal.SIGCONT)


def nothing(run: Run) -> None:
    run.start()
    run.finish()


def packet_faults(run: Run) -> None:
    run.faults = random_faults(run.chance, run.mode, run.frames, 40)
    run.start()
    run.finish()


def camera_pauses(run: Run) -> None:
    run.start(f"pause@{run.chance.randrange(2, run.frames // 2)}={min(run.chance.uniform(0.1, 3), run.seconds / 2):f}")
    run.finish()


def camera_restarts(run: Run) -> None:
    run.doomed_from = run.chance.randrange(10, run.frames // 2)
    run.start(f"restart@{run.doomed_from}", avoid_wrap=True)
    run.finish("Error", "restarted")


def camera_dies(run: Run) -> None:
    run.start()
    run.go_midway()
    run.doom_the_rest()
    run.rig.camera.process.kill()
    run.finish("Error")


def rank_pauses(run: Run) -> None:
    run.faults = random_faults(run.chance, run.mode, run.frames, 5)
    run.start()
    pause(run, [run.chance.choice(run.rig.ranks)])
    run.finish()


def host_pauses(run: Run) -> None:
    run.start()
    pause(run, run.rig.ranks)
    run.finish()


def clients_stall(run: Run) -> None:
    run.start()
    pause(run, [run.rig.viewer.process.pid, *(client.pid for client in run.rig.clients)])
    run.finish()


def viewer_killed(run: Run) -> None:
    run.start()
    run.go_midway()
    run.rig.viewer.process.kill()
    run.rig.start_viewer()
    run.finish()


def user_stops(run: Run) -> None:
    run.start()
    run.go_midway()
    run.expect_early_end("NumCaptured_RBV")
    run.rig.daemon["cam1:Acquire"] = 0
    run.finish()


def settings_change(run: Run) -> None:
    """The open sparse file no longer fits, so the run is refused."""
    run.doomed_from = 0
    run.rig.daemon["Sparse1:Sigma"] = SIGMA + 1
    run.start()
    run.finish("Error", "has changed since")
    run.rig.daemon["Sparse1:Sigma"] = SIGMA


def signal_arrives(run: Run) -> None:
    run.start()
    run.go_midway()
    run.expect_early_end("NumCaptured_RBV")
    target = run.chance.choice([run.rig.daemon.process.pid, *run.rig.ranks])
    os.kill(target, run.chance.choice([signal.SIGTERM, signal.SIGINT, signal.SIGHUP]))
    run.finish_with_daemon(0)


def strike_rank(run: Run, rank: int, fate: signal.Signals) -> None:
    # Some strike while the daemon is idle with its files open. Nobody then waits for the writer to answer.
    if run.chance.random() < 0.75 or (rank, fate) == (run.rig.writer, signal.SIGSTOP):
        run.start()
        run.go_midway()
    run.complete = False
    run.may_need_repair = rank == run.rig.writer
    run.expect_early_end("NumFlushed_RBV" if run.may_need_repair else "NumCaptured_RBV")
    run.doom_the_rest()
    os.kill(rank, fate)
    run.finish_with_daemon(1 if len(run.rig.ranks) > 1 else -fate)


def rank_killed(run: Run) -> None:
    strike_rank(run, run.chance.choice(run.rig.ranks), signal.SIGKILL)


def writer_killed(run: Run) -> None:
    strike_rank(run, run.rig.writer, signal.SIGKILL)


def rank_hangs(run: Run) -> None:
    # One rank alone has nobody to notice.
    strike_rank(run, run.chance.choice(run.rig.ranks), signal.SIGSTOP if len(run.rig.ranks) > 1 else signal.SIGKILL)


def disk_fills(run: Run) -> None:
    """The daemon sees it coming, and closes its files in time."""
    run.complete, run.doomed_from = False, 0
    run.expect_early_end("NumCaptured_RBV")
    disk.leave(int(run.chance.uniform(0.2, 0.5) * min(run.seconds, 5) * 25e6))
    run.start()
    run.finish("Error", "the disk is full")


def disk_taken(run: Run) -> None:
    """Another program takes all the room at once, so a write fails with ENOSPC."""
    run.complete, run.may_need_repair = False, True
    run.start()
    time.sleep(run.chance.uniform(0.2, 0.5) * min(run.seconds, 3))
    run.expect_early_end("NumFlushed_RBV")
    run.doom_the_rest()
    disk.leave(0)
    run.finish("Error")


ON_SMALL_DISK = (disk_fills, disk_taken)
MISHAPS: dict[str, Callable[[Run], None]] = {
    mishap.__name__.replace("_", "-"): mishap
    for mishap in (
        *(packet_faults, camera_pauses, camera_restarts, camera_dies, rank_pauses, host_pauses, clients_stall),
        *(viewer_killed, user_stops, settings_change, signal_arrives, rank_killed, writer_killed, rank_hangs),
        *ON_SMALL_DISK,
    )
}
