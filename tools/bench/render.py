"""Times fccd volume render, and the viewer on volumes.

usage: render.py BIN_FOLDER [command] [window] [large]
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from bench import Bench, heading, row
from viewer import private_display


def write_stack(path: Path, side: int) -> None:
    """Waves in noise, with no empty part for the rays to skip."""
    random = np.random.default_rng(0)
    y, x = np.ogrid[:side, :side]
    waves = [np.sin(y / 23 + phase) * np.sin(x / 31) for phase in (0, np.pi / 2)]
    noise = random.integers(0, 64, (side + 256, side), np.uint16)
    planes = (
        (2000 + 1500 * (waves[0] * np.sin(z / 19) + waves[1] * np.cos(z / 41) / 4)).astype(np.uint16)
        + noise[z * 37 % 256 :][:side]
        for z in range(side)
    )
    tifffile.imwrite(path, planes, shape=(side,) * 3, dtype=np.uint16, ome=True, bigtiff=True, metadata={"axes": "ZYX"})


class QuietHandler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served(folder: str) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def command(bench: Bench, folder: str) -> None:
    heading(
        "fccd volume render, 1024x1024 of 512^3", "Look", "Ranks", "One picture, s", "A turntable's further pictures/s"
    )
    for look, words in (("default", ""), ("faint", "--opacity 0.002"), ("maximum", "--mode maximum")):
        for ranks in (1, 2):
            seconds = []
            for output in ("--out x.png", "--out turn --turntable 24"):
                start = time.monotonic()
                bench.fccd(f"volume render 512.zarr {output} {words} --ranks {ranks} --overwrite", folder)
                seconds.append(time.monotonic() - start)
            row(look, ranks, f"{seconds[0]:.2f}", f"{23 / (seconds[1] - seconds[0]):.1f}")


def viewer(bench: Bench, folder: str, names: list[str]) -> None:
    looks = ("composite", "faint", "maximum")
    heading(
        "The viewer, with a 3D view of 1024x1024",
        *(
            "Volume",
            "From start, s: first slice, first 3D, finest 3D",
            *(f"{look}: pictures/s, dragging" for look in looks),
        ),
    )
    with private_display():
        for name in names:
            start = time.time()
            times = json.loads(subprocess.check_output([bench.programs / "fccd_volume_viewer_bench", name], cwd=folder))
            row(
                name,
                ", ".join(f"{times[step] - start:.2f}" for step in ("first_slice", "first_3d", "finest_3d")),
                *(f"{times[look + '_per_s']:.1f}, {times[look + '_dragging_per_s']:.0f}" for look in looks),
            )


def main() -> None:
    bench = Bench(Path(sys.argv[1]))
    chosen = sys.argv[2:] or ["command", "window", "large"]
    with tempfile.TemporaryDirectory(dir=bench.programs.parent) as folder:
        sides = [512] * (chosen != ["large"]) + [1536] * ("large" in chosen)
        for side in sides:
            write_stack(Path(folder, f"{side}.tif"), side)
            bench.fccd(f"volume convert {side}.tif --out {side}.zarr --ranks 2", folder)
        if "command" in chosen:
            command(bench, folder)
        if chosen != ["command"]:
            deflated = Path(folder, f"{sides[-1]}.deflate.tif")
            with tifffile.TiffFile(Path(folder, f"{sides[-1]}.tif")) as plain:
                planes = (page.asarray() for page in plain.pages)
                packing: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}}
                tifffile.imwrite(deflated, planes, shape=(sides[-1],) * 3, dtype=np.uint16, bigtiff=True, **packing)
            with served(folder) as address:
                names = [f"{side}.{kind}" for side in sides for kind in ("zarr", "tif")]
                viewer(bench, folder, [*names, f"{address}/{sides[-1]}.zarr", deflated.name])


if __name__ == "__main__":
    main()
