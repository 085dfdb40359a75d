"""Runs fccd as a user would, and reads its files with h5py."""

import json
import os
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import captures
import cin
import h5py
import hdf5plugin  # noqa: F401  (registers the Blosc filter)
import numpy as np

ROOT = Path(__file__).parents[2]
FCCD = os.environ.get("FCCD", str(ROOT / "build/bin/fccd"))
SANITIZED = Path(FCCD).parents[1].name in ("build-asan", "build-tsan")
STRIP = "--geometry 960x92 --dark dark.h5"


@dataclass
class Result:
    status: int
    summary: dict
    log: str

    @property
    def books(self):
        expected, *parts = (self.summary[f"frames_{kind}"] for kind in ("expected", "whole", "partial", "missing"))
        assert expected == sum(parts)
        return tuple(parts)


def checked(status, output, log, expected):
    assert status == expected, log
    assert "HDF5-DIAG" not in log
    assert "Sanitizer" not in log, log
    assert log.count("error:") <= 1 or "listening for" in log  # only the daemon goes on after one
    return Result(status, json.loads(output) if output else {}, log)


def fccd(words, status=0, **options):
    done = subprocess.run([FCCD, *words.split(), "--json"], capture_output=True, text=True, timeout=120, **options)
    return checked(done.returncode, done.stdout, done.stderr, status)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def children(process):
    return [int(child) for child in Path(f"/proc/{process}/task/{process}/children").read_text().split()]


class Background:
    """A command that goes on while the test does. It is killed at the end of the test."""

    started = ()

    def __init__(self, words, launcher=(), **options):
        self.log_path = Path(f"log{len(Background.started)}.txt").absolute()
        with self.log_path.open("w") as log:
            command = [*launcher, FCCD, *words.split(), "--json"]
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, **options)
        Background.started += (self,)

    @property
    def log(self):
        return self.log_path.read_text()

    def finish(self, status=0):
        output, _ = self.process.communicate(timeout=60)
        return checked(self.process.returncode, output, self.log, status)

    def rank(self, number):
        (launcher,) = children(self.process.pid)
        mark = f"PMI_RANK={number}".encode()
        return next(pid for pid in children(launcher) if mark in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"))


class Receiver(Background):
    """A command that listens on a free port of the loopback address."""

    def __init__(self, words, ring_mib=32, **options):
        super().__init__(f"{words} --listen 127.0.0.1:0 --ring-mib {ring_mib}", **options)
        wait_until(lambda: "listening on" in self.log or self.process.poll() is not None)
        assert "listening on" in self.log, self.log
        self.address = self.log.split("listening on ")[1].split()[0]
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))

    def send(self, frames, period=0.005):
        for frame in frames:
            for datagram in frame:
                self.socket.sendto(datagram, ("127.0.0.1", int(self.address.split(":")[1])))
            time.sleep(period)

    def emulate(self, words):
        return Background(f"emulate --geometry 960x92 --to {self.address} {words}")


def write_capture(name, frames, **options):
    Path(name).write_bytes(captures.pcap(captures.records(frames), **options))


class Run:
    """A run file, read by the documented layout alone."""

    def __init__(self, path, swmr=False):
        with h5py.File(path, "r", swmr=swmr) as file:
            entry, data = file["entry"], file["entry/data"]
            self.pointer = data["frame_ptr"][()] if "frame_ptr" in data else None
            count = len(data["status"]) if self.pointer is None else len(self.pointer) - 1
            self.status, self.number, self.time = (
                data[name][:count] for name in ("status", "frame_number", "timestamp")
            )
            self.data = {name: data[name][()] for name in data if name != "mask"}
            self.detector = {name: item[()] for name, item in entry["instrument/detector"].items()}
            self.counters = {name: int(item[()]) for name, item in entry["counters"].items()}
            self.complete = bool(entry["complete"][()])
            self.shape = data["mask"].shape if "mask" in data else data["data"].shape[1:]
        assert len(self.status) == len(self.number) == len(self.time) == count

    @property
    def books(self):
        return tuple(np.bincount(self.status, minlength=3).tolist())

    def images(self):
        if self.pointer is None:
            return self.data["data"]
        images = np.zeros((len(self.status), self.shape[0] * self.shape[1]), np.uint16)
        for image, first, end in zip(images, self.pointer, self.pointer[1:], strict=False):
            index = self.data["index"][first:end]
            assert (np.diff(index.astype(np.int64)) > 0).all()
            image[index] = self.data["intensity"][first:end]
        return images.reshape(-1, *self.shape)

    def unknown(self):
        mask = np.zeros((len(self.status), *self.shape), bool)
        mask[self.status == 2] = True
        for frame, first, count in self.data["lost"].tolist():
            if frame < len(mask):
                mask[frame] |= cin.pixels_in_packets(self.shape, first, count)
        return mask

    def darks(self):
        return [self.detector.get("dark" + suffix, self.detector["dark"]) for suffix in ("", "_x4", "_x8")]

    def assert_holds(self, words):
        """Every pixel is what the paper's equations make of the `words`, or is marked unknown."""
        expected = cin.thresholded(words, self.darks(), self.detector["threshold"])
        assert np.array_equal(self.images(), np.where(self.unknown(), 0, expected))
