"""One acquisition: what was planned for it, what happened to it, and what the daemon said of it."""

import random
import time
from dataclasses import dataclass, field

from harness import wait_until

from .packet_faults import PacketFaults
from .rig import Rig
from .truth import Mode

KINDS = ("Whole", "Partial", "Missing")
# Counters that show that a process went without a processor for too long.
OVERLOAD = ("packets_dropped_by_kernel", "frames_dropped_by_ring", "packets_late")


@dataclass
class Run:
    rig: Rig
    chance: random.Random
    mode: Mode
    frames: int
    files: dict[str, str]
    faults: PacketFaults = field(default_factory=PacketFaults)
    first_number: int = 0
    started: float = 0
    # Frames from here on may be lost, as the camera or the daemon had been struck by then.
    doomed_from: int | None = None
    # The rows that each file must keep of this run, if that is not all of them.
    least_rows: dict[str, int] = field(default_factory=dict)
    # Whole, partial and missing by the PVs, unless the daemon has ended.
    books: tuple[int, ...] | None = None
    overloaded: bool = False
    daemon_summary: dict[str, int] | None = None
    # Whether the files may call themselves complete, and whether they may have been left open.
    complete: bool = True
    may_need_repair: bool = False

    @property
    def seconds(self) -> float:
        return self.frames / self.mode.fps

    def start(self, *more_faults: str, avoid_wrap: bool = False) -> None:
        """Half of the runs pass the wrap of the frame number. Near it, a restart looks like a few lost frames."""
        before_wrap = self.chance.randrange(1, min(self.chance.choice([self.frames, 65536]), 65536))
        self.first_number = 1000 if avoid_wrap else 65536 - before_wrap
        faults = ",".join([*self.faults.words, *more_faults])
        self.rig.new_camera(
            f"--geometry {self.mode.geometry} --first-number {self.first_number} {faults and '--faults ' + faults}"
        )
        daemon = self.rig.daemon
        daemon["cam1:NumImages"] = self.frames
        self.log_start = len(daemon.log)
        self.started = time.time()
        self.acquire = daemon.pv("cam1:Acquire")
        self.acquire.put(1, use_complete=True)

    def go_midway(self) -> None:
        time.sleep(self.chance.uniform(0.2, 0.5) * self.seconds)
        wait_until(lambda: self.rig.daemon["cam1:NumImagesCounter_RBV"] > 0)

    def doom_the_rest(self) -> None:
        self.doomed_from = int(self.rig.daemon["cam1:NumImagesCounter_RBV"])
        self.note_overload()

    def note_overload(self) -> None:
        self.overloaded = any(self.rig.daemon[f"Status1:{name.title().replace('_', '')}_RBV"] > 0 for name in OVERLOAD)

    def expect_early_end(self, kept: str) -> None:
        """The files, of which this is the first run, keep at least the frames that their PV `kept` counts now."""
        self.least_rows = {block: int(self.rig.daemon[f"{block}:{kept}"]) for block in self.files}

    def finish(self, state: str = "Idle", saying: str = "") -> None:
        daemon = self.rig.daemon
        wait_until(lambda: self.acquire.put_complete, 1.5 * self.seconds + 60)
        found = daemon["Status1:State_RBV"], daemon["cam1:Acquire_RBV"]
        assert found == (state, "Done"), f"the run ended as {found}: {daemon.message}"
        assert saying in daemon.log[self.log_start :], f"the daemon did not say '{saying}'"
        self.books = tuple(int(daemon[f"Status1:Frames{kind}_RBV"]) for kind in KINDS)
        assert sum(self.books) == daemon["Status1:FramesExpected_RBV"], "the PVs do not add up"
        alarms = [daemon.severity(f"Status1:Frames{kind}_RBV") for kind in KINDS[1:]]
        assert alarms == [2 * (count > 0) for count in self.books[1:]], f"{self.books} raised the alarms {alarms}"
        self.note_overload()
        self.rig.frames_of_daemon += sum(self.books)

    def finish_with_daemon(self, status: int) -> None:
        self.daemon_summary = self.rig.wait_for_daemon(status)
        self.overloaded |= any(self.daemon_summary.get(name) for name in OVERLOAD)
