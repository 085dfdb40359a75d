"""Times the viewer in a real window, on a private Xvfb of 1920x1080.

usage: viewer.py BIN_FOLDER [live] [files]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import epics
from bench import Bench, heading, put, row, time_on_cpu

FRAMES = 2000


def live(bench: Bench, x_server: int) -> None:
    heading(
        f"{FRAMES} frames of 960x960 at 100 frames/s, saved as a sparse file",
        *("Viewer", "Pictures/s", "Age in ms: mean, worst", "Cores: fccd, X server", "Frames whole"),
    )
    for kind in ("none", "serve --gui", "view --attach"):
        with bench.daemon("--gui" if kind == "serve --gui" else "") as daemon, ExitStack() as clients:
            processes, viewer = [daemon], None
            if kind == "view --attach":
                command = bench.command("view --attach BENCH:")
                viewer = clients.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
                clients.callback(viewer.terminate)
                processes.append(viewer.pid)
            epics.ca.clear_cache()
            put("cam1:ImageMode", "Multiple")
            put("cam1:NumImages", FRAMES)
            put("Sparse1:Capture", 1, wait=False)
            time.sleep(3)
            start = time.monotonic()
            put("cam1:Acquire", 1, wait=False)
            time.sleep(2)
            before = [time_on_cpu(each) for each in (x_server, *processes)]
            time.sleep(15)
            x_cores, *cores = ((time_on_cpu(p) - b) / 15 for p, b in zip((x_server, *processes), before, strict=True))
            while epics.caget("BENCH:cam1:Acquire_RBV"):
                time.sleep(0.02)
            seconds = time.monotonic() - start
            figures = {}
            if viewer:
                viewer.terminate()
                figures = json.loads(viewer.communicate()[0])
        figures |= bench.daemon_summary
        ages = [
            f"{figures[name]:.0f}" for name in ("mean_picture_age_ms", "greatest_picture_age_ms") if name in figures
        ]
        row(
            *(kind, f"{figures.get('pictures', 0) / seconds:.1f}", ", ".join(ages)),
            *(" + ".join(f"{each:.3f}" for each in cores) + f", {x_cores:.3f}", figures["frames_whole"]),
        )


def files(bench: Bench) -> None:
    heading("Files", "Run", "Size, MB", "Start to first picture, s", "200 random jumps, ms: median, worst")
    for rows, frames, storage in (
        (960, 300, "sparse"),
        (960, 6000, "sparse"),
        (2, 300_000, "sparse"),
        (960, 300, "dense"),
        (960, 300, "raw"),
        (2000, 300, "sparse"),
    ):
        with tempfile.TemporaryDirectory(dir=bench.programs.parent) as folder:
            geometry = f"--geometry 960x{rows}"
            bench.make_dark(f"960x{rows}", folder)
            bench.fccd(f"emulate {geometry} --frames {frames} --fps 1000 --out hits.pcap", folder)
            run = bench.fccd(f"replay hits.pcap {geometry} --dark dark.h5 --storage {storage} --out run.h5", folder)
            start = time.time()
            times = json.loads(subprocess.check_output([bench.programs / "fccd_viewer_bench", "run.h5"], cwd=folder))
            row(
                *(f"{frames:,} of 960x{rows}, {storage}", f"{run['bytes'] / 1e6:,.0f}"),
                *(f"{times['first_picture'] - start:.2f}", f"{times['median_ms']:.1f}, {times['worst_ms']:.1f}"),
            )


@contextmanager
def private_display() -> Iterator[int]:
    """Gives the process of its server."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1080x24"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as x_server,
        tempfile.TemporaryDirectory() as home,
    ):
        assert x_server.stdout is not None
        os.environ.update(DISPLAY=f":{x_server.stdout.readline().strip()}", XDG_CONFIG_HOME=home)
        try:
            yield x_server.pid
        finally:
            x_server.terminate()


def main() -> None:
    bench = Bench(Path(sys.argv[1]))
    chosen = sys.argv[2:] or ["live", "files"]
    with private_display() as x_server:
        if "live" in chosen:
            live(bench, x_server)
        if "files" in chosen:
            files(bench)


if __name__ == "__main__":
    main()
