"""Times each job through the command, Python, the viewer and EPICS, on a small input and on one ten times as large.

usage: interfaces.py BIN_FOLDER [camera] [patterns] [planes] [volumes] [images] [epics]
"""

import contextlib
import importlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import epics
import numpy as np
import tifffile
from bench import Bench, heading, put, row
from scipy import ndimage

# A command, its inputs and its settings.
type Job = tuple[str, list[str], dict[str, Any]]

ROUNDS = 3
VIEWED = {"dark", "replay", "xpcs", "photons", "laue index", "mosaic", "warp", "volume convert"}
PEAK_OF = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
print(os.wait4(child, 0)[2].ru_maxrss)
"""
DETECTOR = "70,260,250,0.3,-0.2,0.3,512,512"


def texture(*shape: int) -> Any:
    random = np.random.default_rng(1)
    return (ndimage.uniform_filter(random.random(shape, np.float32), 5) * 4000).astype(np.uint16)


def camera(fccd: Any, times: int) -> Iterator[Job]:
    size = {"geometry": "1152x200"}
    fccd.emulate(**size, scene="dark", frames=100 * times, out="dark.pcap")
    yield "dark", ["dark.pcap"], size | {"out": "dark.h5"}
    fccd.emulate(**size, scene="speckle", occupancy=0.05, frames=200 * times, out="run.pcap")
    yield "replay", ["run.pcap"], size | {"dark": "dark.h5", "out": "run.h5"}
    yield "info", ["run.h5"], {}
    yield "export", ["run.h5"], {"to": "imm", "out": "run.imm"}
    yield "xpcs", ["run.h5"], {"beam_x": 500, "beam_y": 90, "distance": 4, "energy": 8, "out": "g2.h5"}
    yield "photons", ["run.h5"], {"out": "photons.h5"}


def patterns(fccd: Any, times: int) -> Iterator[Job]:
    scan = {"scan": f"{3 * times}x5", "phase": "Cu"}
    fccd.laue_simulate(**scan, det=DETECTOR, out="scan")
    yield "laue index", ["scan"], scan | {"det": "scan/detector.det", "out": "laue.h5"}


def planes(_: Any, times: int) -> Iterator[Job]:
    whole = texture(1500, 400 * 4 * times + 100)
    lines = ["dim = 2"]
    for y in range(0, 1100, 330):
        for x in range(0, whole.shape[1] - 450, 400):
            tifffile.imwrite(f"tile_{y}_{x}.tif", whole[y : y + 380, x : x + 450])
            lines.append(f"tile_{y}_{x}.tif; ; ({x + y % 7}, {y - x % 3})")
    Path("tiles.txt").write_text("\n".join(lines))
    yield "mosaic", ["tiles.txt"], {"illumination": "none", "out": "mosaic.zarr"}
    corners = np.random.default_rng(2).random((20, 2)) * whole.shape[::-1]
    Path("points.csv").write_text("\n".join(f"p,true,{x + y / 99},{y + 9 * np.sin(x)},{x},{y}" for x, y in corners))
    yield "warp", ["mosaic.zarr"], {"points": "points.csv", "out": "warp.zarr"}


def volumes(_: Any, times: int) -> Iterator[Job]:
    volume = texture(50 * times, 400, 600)
    for name, part in {"stack": volume, "left": volume[:, :, :340], "right": volume[2:, 3:, 270:]}.items():
        tifffile.imwrite(f"{name}.tif", part, imagej=True, metadata={"axes": "ZYX"})
    yield "volume convert", ["stack.tif"], {"out": "stack.zarr"}
    yield "volume filter", ["stack.zarr"], {"op": "median,gaussian", "out": "filtered.zarr"}
    Path("stacks.txt").write_text("dim = 3\nleft.tif; ; (0, 0, 0)\nright.tif; ; (275, 0, 0)")
    yield "volume align", ["stacks.txt"], {"out": "fused.zarr"}
    yield "volume render", ["stack.zarr"], {"out": "stack.png"}


def images(_: Any, times: int) -> Iterator[Job]:
    Path("images").mkdir()
    whole = (texture(300, 500 + 200 * times) // 16).astype(np.uint8)
    for number in range(200 * times):
        tifffile.imwrite(f"images/{number}.tif", whole[:, number : number + 500])
    yield "features", ["images"], {"kind": "lbp", "out": "features.h5"}


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(bench: Bench, fccd: Any, job: Job) -> list[float]:
    """The median ms through the command and Python, taken in turn, the command's MiB, and the ms to view the result."""
    name, inputs, settings = job
    settings = settings | ({"overwrite": True} if "out" in settings else {})
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]
    words = [*bench.command(name), *inputs, *flags]
    function = getattr(fccd, name.replace(" ", "_"))

    def afresh(call: Callable[[], object]) -> float:
        if (out := Path(settings.get("out", "none"))).is_dir():
            shutil.rmtree(out)  # or every other run would pay for new pages of the kernel's cache
        return seconds_of(call)

    pairs = [
        (
            afresh(lambda: subprocess.run(words, capture_output=True, check=True)),
            afresh(lambda: function(*inputs, **settings)),
        )
        for _ in range(ROUNDS)
    ]
    # From a fresh Python, as a child's peak starts at the size of its parent.
    peak = subprocess.check_output([sys.executable, "-S", "-c", PEAK_OF, *words], stderr=subprocess.DEVNULL)
    figures = [*(1000 * statistics.median(times) for times in zip(*pairs, strict=True)), int(peak) / 1024]
    if name in VIEWED:
        view = bench.command(f"view {settings['out']} --screenshot view.png --overwrite")
        views = [seconds_of(lambda: subprocess.run(view, capture_output=True, check=True)) for _ in range(ROUNDS)]
        figures.append(1000 * statistics.median(views))
    return figures


def through_epics(bench: Bench) -> None:
    period = 0.002
    heading("200 frames of 1152x200, then 2,000", "Job", "ms beyond the camera's time")

    def overhead(start: str, frames: int) -> float:
        def job() -> None:
            put(start, 1)
            while any(epics.caget(f"BENCH:{writer}:Capture_RBV") for writer in ("Sparse1", "HDF1")):
                time.sleep(0.001)

        put("cam1:NumImages", frames)
        put("Dark1:NumFrames", frames)
        seconds = statistics.median(seconds_of(job) for _ in range(ROUNDS))
        taken = frames * (3 if start == "Dark1:Take" else 1)  # in each gain range
        assert epics.caget("BENCH:Status1:FramesWhole_RBV") == taken
        return 1000 * (seconds - taken * period)

    with bench.daemon("--scene hits --occupancy 0.05 --plugins lbp --distance 4 --energy 8", "1152x200"):
        for name, value in {"cam1:ImageMode": "Multiple", "cam1:AcquirePeriod": period, "Lbp:Enable": 0}.items():
            put(name, value)
        for writer in ("Sparse1", "HDF1"):
            put(f"{writer}:FileWriteMode", "Single")
        put("Xpcs1:Enable", 0)
        row("darks", "; ".join(f"{overhead('Dark1:Take', frames):.0f}" for frames in (200, 2000)))
        for job, switches in {
            "a sparse file": ["Sparse1:AutoSave"],
            "a raw file": ["HDF1:AutoSave"],
            "a sparse file and live XPCS": ["Sparse1:AutoSave", "Xpcs1:Enable"],
            "a sparse file and the plug-in `lbp`": ["Sparse1:AutoSave", "Lbp:Enable"],
        }.items():
            for name in switches:
                put(name, 1)
            row(job, "; ".join(f"{overhead('cam1:Acquire', frames):.0f}" for frames in (200, 2000)))
            for name in switches:
                put(name, 0)


def main() -> None:
    bench = Bench(Path(sys.argv[1]))
    sys.path.insert(0, str(bench.programs.parent / "python"))
    fccd = importlib.import_module("fccd")
    heading("Small input, then ten times as large", "Job", "Command, ms", "Python, ms", "Command, MiB", "Viewer, ms")
    asked = [seconds_of(lambda: subprocess.check_output(bench.command("--help"))) for _ in range(11)]
    row("--help", f"{1000 * statistics.median(asked):.0f}")
    for jobs in (camera, patterns, planes, volumes, images):
        if sys.argv[2:] and jobs.__name__ not in sys.argv[2:]:
            continue
        figures: dict[str, list[list[float]]] = {}
        for times in (1, 10):
            with tempfile.TemporaryDirectory(dir=bench.programs.parent) as folder, contextlib.chdir(folder):
                for job in jobs(fccd, times):
                    figures.setdefault(job[0], []).append(measure(bench, fccd, job))
        for name, (small, large) in figures.items():
            row(name, *(f"{a:,.0f}; {b:,.0f}" for a, b in zip(small, large, strict=True)))
    if "epics" in (sys.argv[2:] or ["epics"]):
        through_epics(bench)


if __name__ == "__main__":
    main()
