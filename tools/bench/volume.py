"""Runs the benchmarks of docs/volumes.md and prints their tables.

usage: volume.py BIN_FOLDER [filters] [deconvolution] [align] [large]

FCCD_SIMPLEITK_PYTHON may name a Python that has SimpleITK and tifffile. `large` needs 20 GB of disk.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from bench import heading, row
from warp import PEAK, pinned

Array = np.ndarray[Any, Any]
PEERS = str(Path(__file__).with_name("volume_peers.py"))


def cells(shape: tuple[int, int, int]) -> Array:
    """Blobs of a few voxels on a dim background, before shot noise."""
    field = np.fft.rfftn(np.random.default_rng(0).standard_normal(shape, np.float32))
    z, y, x = np.ix_(np.fft.fftfreq(shape[0]), np.fft.fftfreq(shape[1]), np.fft.rfftfreq(shape[2]))
    smooth = np.fft.irfftn(field * np.exp(-120 * (z**2 + y**2 + x**2)), shape, axes=(0, 1, 2))
    return np.asarray(100 + 200 * np.exp(smooth / smooth.std() * 0.7))


def write_stack(name: str, light: Array, seed: int = 0) -> None:
    tifffile.imwrite(name, np.random.default_rng(seed).poisson(light).astype(np.uint16))
    os.sync()


def volume(fccd: Path, words: str, out: str, ranks: int = 1) -> tuple[dict[str, Any], float, float]:
    """The summary, the seconds of the whole command, and the most MiB that any rank held."""
    command = [str(fccd), "volume", *words.split(), "--out", out, f"--ranks={ranks}", "--overwrite", "--json"]
    shutil.rmtree(out) if Path(out).is_dir() else Path(out).unlink(missing_ok=True)
    start = time.perf_counter()
    output = subprocess.check_output(
        [*pinned(ranks), sys.executable, "-Sc", PEAK, *command], text=True, stderr=subprocess.DEVNULL
    )
    summary, peak = output.rsplit(maxsplit=1)
    return json.loads(summary), time.perf_counter() - start, int(peak) / 1024


def best_seconds(fccd: Path, words: str, out: str, runs: int) -> float:
    return min(volume(fccd, words, out)[1] for _ in range(runs))


def peer_seconds(peer: str, job: str) -> float | None:
    python = os.environ.get("FCCD_SIMPLEITK_PYTHON") if peer == "SimpleITK" else sys.executable
    if not python:
        print(f"{peer} is absent: set FCCD_SIMPLEITK_PYTHON", file=sys.stderr)
        return None
    seconds = float(subprocess.check_output([*pinned(1), python, PEERS, peer, job]))
    # SimpleITK's Gaussian is cut off elsewhere, and its deconvolution starts from the data.
    if peer == "SciPy" and job != "align":
        theirs = tifffile.imread("peer.tif")
        assert np.abs(tifffile.imread("out.tif") - theirs.astype(np.float32)).max() <= 1e-4 * theirs.max(), job
    return seconds


def compare(fccd: Path, title: str, shape: tuple[int, int, int], jobs: dict[str, str], runs: int) -> None:
    write_stack("in.tif", cells(shape))
    columns = ("Job", "SciPy", "SimpleITK", "fccd to TIFF", "to Zarr", "Against SciPy", "Against the faster")
    heading(f"{title}, {shape} u16, one core, file to file, ns a voxel", *columns)
    for job, words in jobs.items():
        ours = [best_seconds(fccd, f"filter in.tif --op {words}", out, runs) for out in ("out.tif", "out.zarr")]
        theirs = [peer_seconds(peer, job) for peer in ("SciPy", "SimpleITK")]
        known = [seconds for seconds in theirs if seconds]
        times = (f"{seconds / np.prod(shape) * 1e9:.1f}" if seconds else "absent" for seconds in theirs + ours)
        row(job, *times, *(f"{peer / ours[0]:.1f}x, {peer / ours[1]:.1f}x" for peer in (known[0], min(known))))


def filters(fccd: Path) -> None:
    jobs = {name: name for name in ("median", "minimum", "maximum", "mean", "edge")}
    compare(fccd, "Filters", (128, 512, 512), jobs | {name: f"{name} --sigma 2" for name in ("gaussian", "sharpen")}, 3)
    compare(fccd, "A wider median", (32, 256, 512), {"median5": "median --radius 2"}, 3)


def deconvolution(fccd: Path) -> None:
    for name, sigmas, sides in [("small", (1, 1.5, 1.5), (5, 7, 7)), ("large", (3, 5, 5), (15, 31, 31))]:
        z, y, x = np.ix_(*((np.arange(side) - side // 2) / sigma for sigma, side in zip(sigmas, sides, strict=True)))
        psf = (1 + (z**2 + y**2 + x**2) / 4) ** -2  # which, like a measured one, is not separable
        tifffile.imwrite(f"{name}.tif", (psf / psf.sum()).astype(np.float32))
    jobs = {"separable": "deconvolve --sigma 1,1.5,1.5 --radius 2,3,3"}
    jobs |= {name: f"deconvolve --psf {name}.tif" for name in ("small", "large")}
    compare(fccd, "10 iterations of Richardson-Lucy", (64, 300, 400), jobs, 2)


def align(fccd: Path) -> None:
    light = cells((100, 1024, 960))
    write_stack("t0.tif", light[:96, :1000, :512], 1)
    write_stack("t1.tif", light[3:99, 5:1005, 428:940], 2)
    Path("list.txt").write_text("dim = 3\nt0.tif; ; (0, 0, 0)\nt1.tif; ; (435, 0, 0)\n")
    words = "align list.txt --search 5,25,25"
    assert [round(volume(fccd, words, "out.zarr")[0]["tiles"][1][axis]) for axis in "zyx"] == [3, 5, 428]
    ours, fused = (best_seconds(fccd, f"{words} {more}", "out.zarr", 3) for more in ("--positions-only", ""))
    theirs = peer_seconds("SciPy", "align") or 0
    heading("A pair of (96, 1000, 512) u16, 15% overlap, one core, seconds", "SciPy", "fccd", "Ratio", "With fusion")
    row(f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}x", f"{fused:.2f}")


def scaling(fccd: Path, depth: int, memory: str, jobs: tuple[str, ...]) -> None:
    planes = np.random.default_rng(0).poisson(cells((16, 1024, 1024))).astype(np.uint16)
    stack = (planes[z % 16] for z in range(depth))
    tifffile.imwrite("in.tif", stack, shape=(depth, 1024, 1024), dtype=np.uint16, bigtiff=True)
    os.sync()
    title = f"{depth // 512} GiB to Zarr with --memory {memory}, best of 3"
    heading(title, "Job", "One rank, s", "Two, s", "Ratio", "Most MiB a rank")
    for job in jobs:
        runs = [[volume(fccd, f"{job} in.tif --memory {memory}", "out.zarr", n) for n in (1, 2)] for _ in range(3)]
        one, two = (min(run[1] for run in each) for each in zip(*runs, strict=True))
        row(job, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x", round(max(run[2] for each in runs for run in each)))


def large(fccd: Path) -> None:
    jobs = ("convert", "filter --op median", "filter --op median,gaussian --type input")
    scaling(fccd, 1024, "256MiB", jobs)
    scaling(fccd, 4096, "1GiB", jobs)


if __name__ == "__main__":
    binary = Path(sys.argv[1]).resolve() / "fccd"
    parts = {part.__name__: part for part in (filters, deconvolution, align, large)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for chosen in sys.argv[2:] or parts:
            parts[chosen](binary)
