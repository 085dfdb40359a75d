"""The soak's loop. A round is a run with a mishap, then a clean run, and the audit of their files."""

import itertools
import math
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from harness import wait_until

from . import disk
from .audit import audit
from .mishaps import MISHAPS, ON_SMALL_DISK, nothing
from .rig import Rig
from .run import KINDS, Run
from .truth import Mode

SHORTEST_RUN_S = 2
# A raw file takes eight times the room of a sparse one.
LONGEST_RAW_RUN_S = 8


class Round:
    def __init__(self, rig: Rig, chance: random.Random, mode: Mode, seconds: float) -> None:
        self.rig, self.chance, self.mode, self.seconds = rig, chance, mode, seconds
        self.blocks = ["Sparse1", "HDF1"] if chance.random() < 0.5 and seconds < LONGEST_RAW_RUN_S else ["Sparse1"]
        self.correlates = chance.random() < 0.5 and mode.rows < 100  # full frames would take gigabytes
        self.files: dict[str, str] = {}
        self.runs: list[Run] = []
        self.books: Counter[str] = Counter()

    def play(self, mishap: Callable[[Run], None]) -> None:
        small = mishap in ON_SMALL_DISK
        self.open_files(disk.FOLDER if small else Path("data"))
        struck = self.take(mishap, self.seconds)
        # Where the files are still open, the clean run has to find its place behind the other.
        if struck.daemon_summary is not None or not struck.complete:
            self.audit_files()
            if small:
                disk.check_empty()
            if struck.daemon_summary is not None:
                self.rig.start_daemon(self.chance.choice([1, 2, 2, 3, 3]))
            self.open_files(Path("data"))
        clean = self.take(nothing, max(1, self.seconds / 5))
        self.rig.tally["overloaded clean runs"] += clean.books != (clean.frames, 0, 0)
        self.audit_files()
        self.rig.check_clients()

    def open_files(self, folder: Path) -> None:
        daemon = self.rig.daemon
        daemon.set("cam1", SizeY=self.mode.rows, ImageMode="Multiple")
        daemon.set("cam1", AcquireTime=0.5 / self.mode.fps, AcquirePeriod=1 / self.mode.fps)
        daemon["Xpcs1:Enable"] = int(self.correlates)
        daemon["Dark1:FilePath"] = self.mode.dark_file
        for block in self.blocks:
            daemon[f"{block}:FilePath"] = str(folder.absolute())
            daemon.start(f"{block}:Capture")
            self.files[block] = str(Path(daemon[f"{block}:FullFileName_RBV"]).relative_to(Path.cwd()))

    def take(self, mishap: Callable[[Run], None], seconds: float) -> Run:
        run = Run(self.rig, self.chance, self.mode, round(seconds * self.mode.fps), self.files)
        self.runs.append(run)
        mishap(run)
        self.rig.tally["runs"] += 1
        return run

    def audit_files(self) -> None:
        daemon, summary = self.rig.daemon, self.runs[-1].daemon_summary
        for block, path in self.files.items():
            if summary is None:
                daemon[f"{block}:Capture"] = 0
                wait_until(lambda block=block: daemon[f"{block}:Capture_RBV"] == "Done", 120)
            try:
                books = audit(path, block, self.runs)
            except AssertionError as error:
                raise AssertionError(f"{path}: {error}") from error
            if summary is None and not self.runs[-1].may_need_repair:
                assert daemon[f"{block}:NumFlushed_RBV"] == sum(books), f"{block}:NumFlushed_RBV is not {sum(books)}"
            if summary and "frames_expected" in summary:
                assert summary["frames_expected"] == self.rig.frames_of_daemon + sum(books), f"the summary is {summary}"
            if block == "Sparse1":
                self.books.update(dict(zip(KINDS, books, strict=True)))
            Path(path).unlink()
        self.files, self.runs = {}, []


def soak(seed: int, seconds: float, longest_run: float, only: list[str] | None, may_mount: bool) -> None:
    Path("data").mkdir()
    names = only or list(MISHAPS)
    with ExitStack() as stack:
        if may_mount:
            stack.enter_context(disk.mounted())
        else:
            print("This host allows no mount namespace, so no disk is filled.")
            names = [name for name in names if MISHAPS[name] not in ON_SMALL_DISK]
            assert names, "no other mishap was chosen"
        rig = Rig([Mode(960, 100), Mode(92, 1000)])
        stack.callback(rig.kill_all)
        rig.start_daemon(2)
        rig.start_viewer()

        start = time.monotonic()
        books: Counter[str] = Counter()
        # Dealt like cards, so that each comes equally often.
        deck = (
            name for deal in itertools.count() for name in random.Random(f"{seed} {deal}").sample(names, len(names))
        )
        for number, name in enumerate(deck if seconds > 0 else names, 1):
            chance = random.Random(f"{seed} round {number}")
            length = math.exp(chance.uniform(math.log(SHORTEST_RUN_S), math.log(max(longest_run, SHORTEST_RUN_S))))
            played = Round(rig, chance, rig.modes[(number + seed) % 2], length)
            title = f"{number:3} {name:16} {played.mode.geometry:7} {length:3.0f} s on {len(rig.ranks)} rank(s)"
            try:
                played.play(MISHAPS[name])
            except Exception as error:
                error.add_note(f"in round {title}")
                raise
            print(f"{title}: {describe(played.books)}; {rig.daemon_mib()} MiB", flush=True)
            books += played.books
            rig.tally["rounds"] += 1
            if 0 < seconds < time.monotonic() - start:
                break

        rig.stop_viewer()
        assert rig.tally["pictures"] > 0, "the viewer drew nothing"
        assert rig.tally["images"] > 0, "the EPICS client was given no image"
        rig.daemon.process.terminate()
        assert rig.wait_for_daemon(0)["frames_expected"] == rig.frames_of_daemon, "the summary disagrees with the PVs"
    print(f"Passed, after {(time.monotonic() - start) / 60:.1f} minutes: {describe(books)}, and no wrong pixel.")
    print(", ".join(f"{name}: {count:,}" for name, count in sorted(rig.tally.items())))


def describe(books: Counter[str]) -> str:
    return ", ".join(f"{books[kind]:,} {kind.lower()}" for kind in KINDS)
