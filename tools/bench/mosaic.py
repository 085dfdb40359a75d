"""Runs the benchmarks of docs/mosaic.md and prints their tables.

usage: mosaic.py BIN_FOLDER [brain] [scale] [huge]

`brain` needs the reference data, whose folder FCCD_TEST_DATA names. `huge` is `scale` with a mosaic of 8 GB as
well; it needs 20 GB of disk, and runs only when asked for. FCCD_BENCH_SCANS names a folder in which the generated
scans are kept from one run to the next.
"""

import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from bench import descendants, heading, row

DATA = Path(os.environ.get("FCCD_TEST_DATA", Path(__file__).resolve().parents[3] / "shared/data"))
SIDE, STEP, JITTER, PERIOD = 2048, 1843, 10, 5000


def stitch(fccd: Path, words: str, cores: int = 1) -> tuple[dict[str, Any], float, float]:
    """The summary, the seconds of the whole command, and the most MiB that any of its processes held."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = f"taskset -c {allowed} {fccd} mosaic {words} --ranks {cores} --out m.ome.zarr --overwrite --json"
    shutil.rmtree("m.ome.zarr", ignore_errors=True)
    os.sync()
    peak = 0
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command.split(), stdout=output, stderr=subprocess.DEVNULL)
        while "--memory" in words and process.poll() is None:
            with contextlib.suppress(OSError):
                status = "".join(Path(f"/proc/{member}/status").read_text() for member in descendants(process.pid))
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            time.sleep(0.02)
        process.wait()
        seconds = time.perf_counter() - start
        assert process.returncode == 0, command
        output.seek(0)
        return json.load(output), seconds, peak / 1024


def brain(fccd: Path) -> None:
    heading("54 tiles of 512x512 on one core, median of 15", "Job", "Files in to files out, ms", "With start-up, ms")
    for name, words in {
        "registration": "--positions-only",
        "registration, with y flipped": "--positions-only --flip-y",
        "registration by features": "--positions-only --method features",
        "whole job": "",
    }.items():
        runs = [stitch(fccd, f"{DATA}/microscopy/brain_9x6 {words}") for _ in range(15)]
        times = [summary["seconds"] for summary, _, _ in runs], [seconds for _, seconds, _ in runs]
        row(name, *(f"{1000 * statistics.median(each):.0f}" for each in times))


def generate(count: int) -> tuple[Path, np.ndarray]:
    """A square scan of a noisy texture that repeats, under a vignette, and its true positions."""
    rng = np.random.default_rng(count)
    cells = np.array([(column, line) for line in range(count) for column in range(count)])
    true = cells * STEP + rng.integers(-JITTER, JITTER + 1, cells.shape)
    folder = Path(os.environ.get("FCCD_BENCH_SCANS", ".")) / f"scan{count}"
    if (folder / f"{len(true) - 1}.tif").exists():
        return folder, true
    folder.mkdir(parents=True, exist_ok=True)
    texture = rng.normal(3000, 20, (PERIOD, PERIOD)).astype(np.float32)
    for grain in (4, 20):
        blocks = rng.normal(0, 150, (PERIOD // grain, PERIOD // grain)).astype(np.float32)
        texture += blocks.repeat(grain, axis=0).repeat(grain, axis=1)
    texture = np.pad(texture, (0, SIDE), mode="wrap")
    across = 1 - 0.25 * np.linspace(-1, 1, SIDE, dtype=np.float32) ** 2
    vignette = np.outer(across, across)
    for number, (x, y) in enumerate(true % PERIOD):
        tifffile.imwrite(folder / f"{number}.tif", (texture[y : y + SIDE, x : x + SIDE] * vignette).astype(np.uint16))
    return folder, true


def scale(fccd: Path, counts: tuple[int, ...] = (11,)) -> None:
    columns = "Mosaic, GB", "Ranks", "Registration, s", "Whole job, s", "ns a pixel", "MiB a rank", "Worst error, px"
    heading("Generated tiles of 2048x2048, with --memory 512MiB", *columns)
    for count in counts:
        folder, true = generate(count)
        for ranks in (1, 2):
            words = f"{folder} --pattern {{i}}.tif --grid {count}x{count} --memory 512MiB"
            summary, seconds, peak = stitch(fccd, words, ranks)
            offsets = np.array([(tile["x"], tile["y"]) for tile in summary["tiles"]]) - true
            pixels = summary["columns"] * summary["rows"]
            figures = 2e-9 * pixels, summary["registration_seconds"], seconds, 1e9 * seconds / pixels
            size, *times = (f"{figure:.2f}" for figure in figures)
            row(size, str(ranks), *times, f"{peak:.0f}", f"{np.abs(offsets - np.median(offsets, axis=0)).max():.2f}")


def huge(fccd: Path) -> None:
    scale(fccd, (11, 35))


def main() -> None:
    fccd = Path(sys.argv[1]).resolve() / "fccd"
    parts: dict[str, Callable[[Path], None]] = {"brain": brain, "scale": scale, "huge": huge}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in sys.argv[2:] or (["brain", "scale"] if DATA.is_dir() else ["scale"]):
            parts[name](fccd)


if __name__ == "__main__":
    main()
