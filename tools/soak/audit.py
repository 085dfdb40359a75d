"""Checks a run file against the runs that went into it: the books, the losses and every pixel."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from harness import fccd

from .run import KINDS, Run
from .truth import BAD_BIT, Words

WHOLE, PARTIAL, MISSING = range(3)
EVENTS_AT_ONCE = 2**22


class Audit:
    def __init__(self, file: h5py.File, block: str, runs: list[Run]) -> None:
        self.entry, self.data = file["entry"], file["entry/data"]
        self.mode = runs[0].mode
        self.pointer = self.data["frame_ptr"][()] if "frame_ptr" in self.data else None
        self.rows = len(self.data["status"]) if self.pointer is None else len(self.pointer) - 1
        self.status = self.data["status"][: self.rows]
        self.lost: dict[int, list[tuple[int, int]]] = {}
        for row, first, count in self.data["lost"][()].tolist():
            self.lost.setdefault(row, []).append((first, count))

        # The run of each row, and which of its frames the row holds.
        self.origin: list[tuple[Run, int]] = []
        for run in runs:
            self.check_run(run, self.rows_of(run, block))
        assert len(self.origin) == self.rows, f"it has {self.rows} rows for {len(self.origin)} frames"

    def rows_of(self, run: Run, block: str) -> slice:
        first = len(self.origin)
        count = run.frames
        if run.least_rows:
            count = sum(run.books) if run.books and run.complete else self.rows - first
            assert run.least_rows[block] <= count <= run.frames, f"{count} rows, after {run.least_rows} were promised"
        assert first + count <= self.rows, f"it has {self.rows} rows, and a run should end at {first + count}"
        self.origin += [(run, frame) for frame in range(count)]
        return slice(first, first + count)

    def check_run(self, run: Run, rows: slice) -> None:
        status = self.status[rows]
        books = tuple(np.bincount(status, minlength=3).tolist())
        if run.books and run.complete:
            assert books == run.books, f"a run has {books} frames in the file, but {run.books} in the PVs"
        arrived = np.flatnonzero(status != MISSING)
        numbers, times = (self.data[name][rows][arrived] for name in ("frame_number", "timestamp"))
        assert (numbers % 65536 == (run.first_number + arrived) % 65536).all(), "a frame is not in its place"
        assert (np.diff(numbers.astype(np.int64)) == np.diff(arrived)).all(), "the frame numbers jump"
        assert (np.diff([run.started, *times, time.time()]) >= 0).all(), "the timestamps are out of order"

        for frame in {*np.flatnonzero(status).tolist(), *(each for each in run.faults.dropped if each < len(status))}:
            gaps = self.lost.get(rows.start + frame, [])
            assert bool(gaps) == (status[frame] == PARTIAL), (
                f"frame {frame} has status {status[frame]}, and gaps {gaps}"
            )
            gaps = [(0, self.mode.packets)] if status[frame] == MISSING else gaps
            lost = {packet for first, count in gaps for packet in range(first, first + count)}
            dropped = run.faults.dropped.get(frame, set())
            assert lost >= dropped, f"frame {frame} claims {len(dropped - lost)} packets that were never sent"
            excused = run.overloaded or (run.doomed_from is not None and frame >= run.doomed_from)
            assert excused or lost == dropped, f"frame {frame} lost {len(lost - dropped)} packets for no reason"

    def check_counters(self) -> None:
        counters = self.entry["counters"]
        books = [int(counters[f"frames_{kind.lower()}"][()]) for kind in KINDS]
        assert books == np.bincount(self.status, minlength=3).tolist(), f"its counters say {books}"
        assert counters["frames_expected"][()] == self.rows
        assert self.pointer is None or counters["events"][()] == self.pointer[-1]

    def check_pixels(self) -> None:
        if self.pointer is None:
            for row in range(self.rows):
                self.check_words(row, self.data["data"][row].ravel())
            return
        self.check_events()
        snapshots = self.entry["snapshots"]
        for place, row in enumerate(snapshots["frame_index"][()].tolist()):
            if row < self.rows:
                self.check_words(row, snapshots["data"][place].ravel())

    def lost_pixels(self, row: int) -> Any:
        return np.concatenate([np.empty(0, int), *(self.mode.pixels_in(*gap) for gap in self.lost.get(row, []))])

    def check_words(self, row: int, stored: Words) -> None:
        run, frame = self.origin[row]
        expected = self.mode.words(frame).copy()
        expected[slice(None) if self.status[row] == MISSING else self.lost_pixels(row)] = BAD_BIT
        differing = np.flatnonzero(stored != expected)
        assert len(differing) == run.faults.marked.get(frame, 0) or self.status[row] != WHOLE, f"row {row} is wrong"
        assert len(differing) <= run.faults.marked.get(frame, 0), f"row {row} has wrong words"
        assert (stored[differing] == expected[differing] | BAD_BIT).all(), f"row {row} has a wrong word"

    def check_events(self) -> None:
        flag_pointer, flagged, flag_words = (self.data[f"flagged_{name}"][()] for name in ("ptr", "index", "word"))
        for row, (index, intensity) in enumerate(self.events()):
            run, frame = self.origin[row]
            flags = slice(*flag_pointer[row : row + 2])
            bad = flagged[flags]
            expected_index, expected = self.mode.events(frame)
            if self.status[row] == MISSING:
                expected_index, expected = expected_index[:0], expected[:0]
            elif self.status[row] == PARTIAL or len(bad) > 0:
                assert len(bad) <= run.faults.marked.get(frame, 0), f"row {row} flags pixels for no reason"
                assert (flag_words[flags] == self.mode.words(frame)[bad] | BAD_BIT).all()
                known = ~np.isin(expected_index, np.concatenate([self.lost_pixels(row), bad]))
                expected_index, expected = expected_index[known], expected[known]
            else:
                assert not run.faults.marked.get(frame), f"row {row} has lost a bad bit"
            assert np.array_equal(index, expected_index), f"row {row} has the wrong pixels"
            assert np.array_equal(intensity, expected), f"row {row} has wrong values"

    def events(self) -> Iterator[tuple[Any, Any]]:
        """Those of each row in turn, read in large pieces."""
        assert self.pointer is not None
        pointer = self.pointer.tolist()
        start, index, intensity = 0, np.empty(0), np.empty(0)
        for first, end in itertools.pairwise(pointer):
            if end > start + len(index):
                start, piece = first, slice(first, max(end, min(first + EVENTS_AT_ONCE, pointer[-1])))
                index, intensity = self.data["index"][piece], self.data["intensity"][piece]
            yield index[first - start : end - start], intensity[first - start : end - start]


def audit(path: str, block: str, runs: list[Run]) -> list[int]:
    """Gives the file's whole, partial and missing frames."""
    last = runs[-1]
    if last.may_need_repair:
        with h5py.File(path, "r", swmr=True) as file:
            before = Audit(file, block, runs)
            before.check_pixels()
        if fccd(f"repair {path} --out repaired.h5 --overwrite").summary["repaired"]:
            path = "repaired.h5"
    with h5py.File(path, "r") as file:
        found = Audit(file, block, runs)
        found.check_counters()
        found.check_pixels()
        # When one of two writers fails, the other's file is still closed in good order.
        assert file["entry/complete"][()] == last.complete or (last.books and len(last.files) > 1 and not last.complete)
    assert not last.may_need_repair or found.rows == before.rows, "the repair changed the number of frames"
    books: list[int] = np.bincount(found.status, minlength=3).tolist()
    assert list(fccd(f"info {path}").books) == books, "fccd info disagrees with the file"
    return books
