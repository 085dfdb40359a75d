"""Runs the benchmarks of docs/warp.md and prints their tables.

usage: warp.py BIN_FOLDER [speed] [large] [reads]

`large` needs 25 GB of disk and runs only when named. FCCD_OPENCV_PYTHON may name a Python that has OpenCV.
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

TILE = 512
SMALL, TENTH, LARGE = 8192, 40 * TILE, 126 * TILE

REMAP = """
import sys, time, cv2, numpy as np
cv2.setNumThreads(1)
side = int(sys.argv[1])
image = np.random.default_rng(0).integers(0, 4096, (side, side), np.uint16)
y, x = np.indices(image.shape, np.float32) - side / 2
maps = x * 0.9659 - y * 0.2588 + side / 2, x * 0.2588 + y * 0.9659 + side / 2
out, times = image.copy(), []
for _ in range(3):
    start = time.perf_counter()
    cv2.remap(image, *maps, cv2.INTER_LINEAR, out)
    times.append(time.perf_counter() - start)
print(cv2.__version__, min(times))
"""

# A child's peak memory starts from its parent's, so a small process stands between.
PEAK = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1).ru_maxrss)"


def write_image(name: str, side: int, **options: Any) -> None:
    """16-bit waves under shot noise, which packs about as badly as a real micrograph."""
    random = np.random.default_rng(0)
    wave = np.sin(np.arange(TILE) * 6 * np.pi / TILE)
    tiles = [random.poisson(900 + 40 * i + 700 * np.outer(wave, wave)).astype(np.uint16) for i in range(17)]
    across = side // TILE
    chosen = [tiles[i % len(tiles)] for i in range(across**2)]
    if "tile" in options:
        tifffile.imwrite(name, iter(chosen), shape=(side, side), dtype=np.uint16, bigtiff=True, **options)
    else:
        tifffile.imwrite(name, np.block([chosen[i : i + across] for i in range(0, len(chosen), across)]), **options)
    os.sync()


def write_points(side: int, count: int = 100) -> str:
    """A turn of 15 degrees, as in the paper, with a smooth bend of 1% and 2 px of error in each point."""
    random = np.random.default_rng(1)
    fixed = random.uniform(0, side, (count, 2))
    cos, sin = np.cos(np.radians(15)), np.sin(np.radians(15))
    moving = (fixed - side / 2) @ np.array([[cos, sin], [-sin, cos]]) + side / 2
    moving += side / 100 * np.sin(fixed[:, ::-1] * 7 / side) + random.normal(0, 2, fixed.shape)
    rows = (f"Pt-{i},true,{','.join(map(str, cells))}\n" for i, cells in enumerate(np.hstack([moving, fixed])))
    Path("points.csv").write_text("".join(rows))
    return "--points points.csv"


def pinned(cores: int) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]


def warp(fccd: Path, words: str, out: str = "out.zarr", ranks: int = 1) -> tuple[dict[str, Any], float, float]:
    """The summary, the seconds of the whole command, and the most MiB that any rank held."""
    command = [str(fccd), "warp", *words.split(), "--out", out, f"--ranks={ranks}", "--json"]
    start = time.perf_counter()
    done = subprocess.run([*pinned(ranks), sys.executable, "-Sc", PEAK, *command], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    assert done.returncode == 0, done.stderr
    shutil.rmtree(out) if Path(out).is_dir() else Path(out).unlink(missing_ok=True)
    os.sync()
    summary, peak = done.stdout.rsplit(maxsplit=1)
    return json.loads(summary), seconds, int(peak) / 1024


def speed(fccd: Path) -> None:
    heading(f"{SMALL}x{SMALL}, u16, one core, file to file, best of 2", "Input", "Output", "Options", "Mpx/s")
    write_image("strips.tif", SMALL)
    write_image("deflate.tif", SMALL, tile=(TILE, TILE), compression="zlib", compressionargs={"level": 1})
    points = write_points(SMALL)
    for source, out, words in [
        ("strips.tif", "out.zarr", ""),
        ("strips.tif", "out.zarr", "--compression none"),
        ("strips.tif", "out.zarr", "--method tps"),
        ("strips.tif", "out.zarr", "--scheduler atsp"),
        ("strips.tif", "out.zarr", "--scheduler sm"),
        ("strips.tif", "out.tif", ""),
        ("deflate.tif", "out.tif", ""),
    ]:
        seconds = min(warp(fccd, f"{source} {points} {words}", out)[1] for _ in range(2))
        row(source, out, words, f"{SMALL**2 / seconds / 1e6:.0f}")
    if python := os.environ.get("FCCD_OPENCV_PYTHON"):
        version, best = subprocess.check_output([*pinned(1), python, "-c", REMAP, str(SMALL)], text=True).split()
        row("memory", "memory", f"OpenCV {version} remap, maps given", f"{SMALL**2 / float(best) / 1e6:.0f}")


def large(fccd: Path) -> None:
    heading("--memory 512MiB, tiled TIFF to OME-Zarr", "GB", "Ranks", "Seconds", "ns a pixel", "MiB", "Tile reads")
    for side in TENTH, LARGE:
        if not Path(name := f"{side}.tif").exists():
            write_image(name, side, tile=(TILE, TILE))
        for ranks in 1, 2:
            summary, seconds, peak = warp(fccd, f"{name} {write_points(side)} --memory 512MiB", ranks=ranks)
            figures = f"{seconds:.1f}", f"{seconds / side**2 * 1e9:.2f}", f"{peak:.0f}", summary["tile_reads"]
            row(f"{2 * side**2 / 1e9:.2f}", ranks, *figures)


def reads(fccd: Path) -> None:
    """A dry run reads no pixels, so the input is a header with a hole after it."""
    tifffile.imwrite("hole.tif", shape=(LARGE, LARGE), dtype=np.uint16, bigtiff=True)
    heading(f"Reads of {(LARGE // TILE) ** 2} input tiles", "--memory", "ODM", "ATSP", "SM")
    for memory in "160MiB", "256MiB", "512MiB", "2GiB":
        words = f"hole.tif {write_points(LARGE)} --memory {memory} --dry-run --scheduler"
        row(memory, *(warp(fccd, f"{words} {name}")[0]["tile_reads"] for name in ("odm", "atsp", "sm")))


def main() -> None:
    fccd = Path(sys.argv[1]).resolve() / "fccd"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[2:] or ["speed", "reads"]:
            {"speed": speed, "large": large, "reads": reads}[name](fccd)


if __name__ == "__main__":
    main()
