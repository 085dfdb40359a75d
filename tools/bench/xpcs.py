"""Runs the benchmarks of docs/xpcs.md and prints their tables.

usage: xpcs.py BIN_FOLDER [strip] [full] [long] [runs] [two-time] [photons] [live-full] [live-strip]

The peers are timed in the same run if they are named: XPCS_EIGEN is xpcs-eigen's program corr, and CSXTOOLS is
a shared library with csxtools' function count, such as its Python extension.
"""

import ctypes
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
if "avx512f" in Path("/proc/cpuinfo").read_text():  # on newer processors OpenBLAS falls back on AVX2
    os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"

import epics
import h5py
import numpy as np
from bench import MEMORY_FOLDER, Bench, heading, put, row, run_chosen, usage

ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
BEAM = "--beam-x 479.5 --distance 4 --energy 8"


def measured(command: list[str], folder: str, repeats: int = 5) -> tuple[float, float]:
    """The median seconds of a whole program, and its greatest resident MiB."""
    seconds = []
    for _ in range(repeats):
        start = time.monotonic()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, resources = os.wait4(process.pid, 0)
        seconds.append(time.monotonic() - start)
        if status != 0:
            sys.exit(f"this failed: {' '.join(command)}")
    return statistics.median(seconds), resources.ru_maxrss / 1024


def write_imm(path: Path, rows: int, frames: int, occupancy: float) -> int:
    """Independent hits of one or two photons. Returns how many."""
    random, pixels, events = np.random.default_rng(1), 960 * rows, 0
    with path.open("wb") as file:
        for number in range(frames):
            index = np.cumsum(random.geometric(occupancy, int(1.1 * occupancy * pixels) + 100)) - 1
            index = index[index < pixels].astype("<u4")
            header = bytearray(1024)
            struct.pack_into("<ii", header, 0, 2, 6)
            struct.pack_into("<iii8xd16xIii", header, 108, rows, 960, 2, 0.01 * number, len(index), 1, number)
            file.write(header + index.tobytes() + (1 + (random.random(len(index)) < 0.1)).astype("<u2").tobytes())
            events += len(index)
    return events


def write_eigen_settings(folder: str, frames: int) -> None:
    with h5py.File(Path(folder, "q.h5")) as qmap, h5py.File(Path(folder, "eigen.h5"), "w") as file:
        rows, columns = qmap["qmap/mask"].shape
        whole = {"data_begin": 1, "data_begin_todo": 1, "data_end": frames, "data_end_todo": frames}
        whole |= {"dark_begin_todo": 0, "dark_end_todo": 0, "delays_per_level": 4, "normalize_by_framesum": 0}
        whole |= {"stride_frames": 1, "avg_frames": 1, "static_mean_window_size": frames // 10}
        for name, number in whole.items():
            file[f"xpcs/{name}"] = [[number]]
        texts = {"compression": "ENABLED", "flatfield_enabled": "DISABLED", "analysis_type": "Multitau"}
        for name, text in (texts | {"input_file_local": "a.imm", "output_data": "/exchange"}).items():
            file[f"xpcs/{name}"] = text
        file["xpcs/dqmap"] = qmap["qmap/dynamic_roi_map"][()].astype("i4")
        file["xpcs/sqmap"] = qmap["qmap/static_roi_map"][()].astype("i4")
        detector = file.create_group("measurement/instrument/detector")
        detector["x_dimension"], detector["y_dimension"] = [[columns]], [[rows]]
        for name in ("x_pixel_size", "y_pixel_size", "adu_per_photon", "exposure_time", "efficiency", "distance"):
            detector[name] = [[1.0]]
        file["measurement/instrument/source_begin/beam_intensity_transmitted"] = [[1.0]]
        file["measurement/sample/thickness"] = [[1.0]]


class XpcsBench(Bench):
    def prepare(self, folder: str, rows: int, frames: int, occupancy: float) -> int:
        self.fccd(f"qmap --geometry 960x{rows} {BEAM} --beam-y {(rows - 1) / 2} --out q.h5", folder)
        return write_imm(Path(folder, "a.imm"), rows, frames, occupancy)

    def correlate(self, words: str = "") -> list[str]:
        return self.command(f"xpcs a.imm --qmap q.h5 --out r.hdf --overwrite {words}")

    def multi_tau(self, rows: int, frames: int, occupancies: tuple[float, ...] = (0.13, 0.01, 0.001)) -> None:
        heading(
            f"fccd xpcs on {frames:,} frames of 960x{rows}, the whole program",
            *("Occupancy", "One core, s", "Million events/s", "MiB", "2 ranks, s", "xpcs-eigen, s", "Ratio"),
        )
        for occupancy in occupancies:
            with tempfile.TemporaryDirectory(dir=MEMORY_FOLDER) as folder:
                events = self.prepare(folder, rows, frames, occupancy)
                seconds, memory = measured(ONE_CORE + self.correlate(), folder)
                split, _ = measured(self.correlate("--ranks 2"), folder, 3)
                peer: list[float] = []
                while (program := os.environ.get("XPCS_EIGEN")) and sum(peer) < 3 and len(peer) < 5:
                    write_eigen_settings(folder, frames)
                    peer.append(measured([*ONE_CORE, program, "eigen.h5"], folder, 1)[0])
                theirs = statistics.median(peer) if peer else float("nan")
                row(
                    *(f"{100 * occupancy:g}%", f"{seconds:.3f}", f"{events / seconds / 1e6:.1f}", f"{memory:.0f}"),
                    *(f"{split:.3f}", f"{theirs:.2f}", f"{theirs / seconds:.1f}x"),
                )

    def from_runs(self) -> None:
        heading("Whole commands on one core, from compressed run files", "Command", "Frames", "Seconds", "MiB")
        cases = [(92, 2000, "sparse", 0.125, "xpcs"), (960, 500, "sparse", 0.125, "xpcs")]
        for rows, frames, storage, occupancy, command in [*cases, (960, 200, "dense", 0.01, "photons")]:
            with tempfile.TemporaryDirectory(dir=MEMORY_FOLDER) as folder:
                geometry = f"--geometry 960x{rows}"
                self.make_dark(f"960x{rows}", folder)
                self.prepare(folder, rows, 0, occupancy)
                self.fccd(f"emulate {geometry} --frames {frames} --occupancy {occupancy} --out a.pcap", folder)
                self.fccd(f"replay a.pcap {geometry} --dark dark.h5 --storage {storage} --out a.h5", folder)
                words = f"{command} a.h5 --out r.h5 --overwrite {'--qmap q.h5' if command == 'xpcs' else ''}"
                seconds, memory = measured(ONE_CORE + self.command(words), folder, 3)
                row(f"{command}, {storage}, {occupancy:.1%}", f"{frames} of 960x{rows}", f"{seconds:.2f}", int(memory))

    def two_time(self) -> None:
        heading("Two-time on one core", "Frames", "Pixels", "Added s", "GFLOP/s", "OpenBLAS sgemm", "Share")
        square = np.ones((4096, 4096), np.float32)
        other, products = square.copy(), []
        for _ in range(3):
            start = time.monotonic()
            square @ other
            products.append(2 * 4096**3 / (time.monotonic() - start) / 1e9)
        for rows, frames, label in ((960, 2000, 10), (960, 1000, 4), (92, 4000, 10)):
            with tempfile.TemporaryDirectory(dir=MEMORY_FOLDER) as folder:
                self.prepare(folder, rows, frames, 0.01)
                with h5py.File(Path(folder, "q.h5")) as qmap:
                    pixels = int((qmap["qmap/dynamic_roi_map"][()] == label).sum())
                without, _ = measured(ONE_CORE + self.correlate(), folder, 3)
                added = measured(ONE_CORE + self.correlate(f"--two-time {label}"), folder, 3)[0] - without
                rate = frames**2 * pixels / added / 1e9  # of one triangle
                row(
                    frames, pixels, f"{added:.2f}", f"{rate:.0f}", f"{max(products):.0f}", f"{rate / max(products):.0%}"
                )

    def photons(self) -> None:
        heading("Photon counting on one core, 960x960 with 1% hit", "Method", "ms a frame", "Clusters", "Ratio")
        random = np.random.default_rng(1)
        images = random.normal(0, 5, (32, 960, 960)).astype(np.float32)
        hit = np.flatnonzero(random.random(images.size - 1) < 0.01)
        shared = random.uniform(0, 50, len(hit))
        images.flat[hit] += 100 - shared
        images.flat[hit + 1] += shared
        theirs = float("nan")
        if library := os.environ.get("CSXTOOLS"):
            sums, spreads, seconds = np.empty_like(images), np.empty_like(images), []
            limits = [(ctypes.c_float * 2)(*pair) for pair in ((30, 200), (80, 120), (0, 100))]
            arrays = [ctypes.c_void_p(array.ctypes.data) for array in (images, sums, spreads)]
            for _ in range(5):
                start = time.monotonic()
                ctypes.CDLL(library).count(*arrays, 3, (ctypes.c_long * 3)(*images.shape), *limits, 3, 0)
                seconds.append(time.monotonic() - start)
            theirs = 1e3 * statistics.median(seconds) / len(images)
            row("csxtools", f"{theirs:.2f}", np.count_nonzero(sums), "")
        with tempfile.NamedTemporaryFile(dir=MEMORY_FOLDER) as file:
            images.tofile(file.name)
            for line in subprocess.check_output([self.programs / "fccd_xpcs_bench", file.name], text=True).splitlines():
                target, milliseconds, clusters = line.split()
                row(target, f"{float(milliseconds):.2f}", clusters, f"{theirs / float(milliseconds):.1f}x")

    def live_xpcs(self, rows: int, fps: int) -> None:
        seconds = int(os.environ.get("LIVE_SECONDS", "300"))
        heading(
            f"Live for {seconds} s: fccd serve with its emulator on 2 ranks, and a sparse file on the disk",
            *("Geometry", "Frames/s", "Stored whole", "Correlated", "Skipped", "Updates", "Most MiB", "Cores used"),
        )
        values = {"cam1:SizeY": rows, "cam1:AcquireTime": 0.1 / fps, "cam1:AcquirePeriod": 1 / fps, "Dark1:Take": 1}
        values |= {"cam1:ImageMode": 1, "cam1:NumImages": fps * seconds, "Xpcs1:Enable": 1}
        values |= {"Xpcs1:BeamY": (rows - 1) / 2, "Xpcs1:Distance": 4, "Xpcs1:Energy": 8}
        with self.daemon() as process:
            for name, value in values.items():
                put(name, value)
            put("Sparse1:Capture", 1, wait=False)
            put("cam1:Acquire", 1, wait=False)

            def get(name: str) -> float:
                return float(epics.caget(f"BENCH:{name}", use_monitor=False))

            start = time.monotonic()
            samples: list[tuple[float, float]] = []
            while len(samples) < 4 or get("cam1:Acquire_RBV"):
                time.sleep(0.25)
                samples.append(usage(process))
            memory, cpu = zip(*samples, strict=True)
            counts = ("Status1:FramesWhole_RBV", "Xpcs1:FramesCorrelated_RBV", "Xpcs1:FramesSkipped_RBV")
            row(
                *(f"960x{rows}", f"{1 / get('Xpcs1:StepTime_RBV'):,.0f}"),
                *(f"{get(name):,.0f}" for name in (*counts, "Xpcs1:G2:Counter")),
                *(f"{max(memory):,.0f}", f"{(cpu[-1] - cpu[0]) / (time.monotonic() - start):.2f}"),
            )


def main() -> None:
    bench = XpcsBench(Path(sys.argv[1]))
    parts: dict[str, Callable[[], None]] = {
        "strip": lambda: bench.multi_tau(92, 2000),
        "full": lambda: bench.multi_tau(960, 1000),
        "long": lambda: bench.multi_tau(92, 20000, (0.13, 0.001)),
        "runs": bench.from_runs,
        "two-time": bench.two_time,
        "photons": bench.photons,
        "live-full": lambda: bench.live_xpcs(960, 100),
        "live-strip": lambda: bench.live_xpcs(92, 1000),
    }
    run_chosen(parts)


if __name__ == "__main__":
    main()
