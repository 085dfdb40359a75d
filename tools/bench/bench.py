"""Runs the benchmarks of docs/performance.md and prints their tables.

usage: bench.py BIN_FOLDER [kernels] [replay] [line-rate] [paper-rate]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Summary = dict[str, Any]
MEMORY_FOLDER = "/dev/shm"


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def descendants(process: int) -> list[int]:
    found = [process]
    for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
        found += descendants(int(child))
    return found


def usage(process: int) -> tuple[float, float]:
    """The resident MiB and the CPU seconds of a process and all below it."""
    fields = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in descendants(process)]
    return sum(int(f[21]) for f in fields) / 256, sum(int(f[11]) + int(f[12]) for f in fields) / 100


class Bench:
    def __init__(self, programs: Path) -> None:
        self.programs = programs.resolve()

    def command(self, words: str) -> list[str]:
        return [str(self.programs / "fccd"), *words.split(), "--json"]

    def fccd(self, words: str, folder: str) -> Summary:
        done = subprocess.run(self.command(words), cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return dict(json.loads(done.stdout))

    def kernel_rates(self, *arguments: str) -> dict[str, dict[str, float]]:
        rates: dict[str, dict[str, float]] = {}
        for line in subprocess.check_output([self.programs / "fccd_bench", *arguments]).splitlines():
            result = json.loads(line)
            rates.setdefault(result["case"], {})[result["method"]] = result["fps"]
        return rates

    def make_dark(self, geometry: str, folder: str) -> None:
        self.fccd(f"emulate --geometry {geometry} --scene dark --frames 100 --out dark.pcap", folder)
        self.fccd(f"dark dark.pcap --geometry {geometry} --out dark.h5", folder)

    def kernels(self) -> None:
        rates = self.kernel_rates()
        methods = list(next(iter(rates.values())))
        heading("One core, frames/s", "Case", *methods)
        for case, by_method in rates.items():
            cells = []
            for method in methods:
                rate, baseline = by_method.get(method), by_method.get("baseline")
                ratio = f" ({rate / baseline:.1f}x)" if rate and baseline and method.startswith("AVX") else ""
                cells.append(f"{rate:,}{ratio}" if rate else "")
            row(case, *cells)

    def replay(self) -> None:
        (baseline,) = (rates["baseline"] for rates in self.kernel_rates("baseline").values())
        heading(
            f"Replay, median of 5; the baseline's kernel makes {baseline} full frames/s",
            *("Capture", "Ranks", "Frames/s", "Pixel rate against the baseline", "Start-up, s", "Bytes a kept pixel"),
        )
        for rows, frames in ((960, 2000), (92, 20000)):
            with tempfile.TemporaryDirectory(dir=MEMORY_FOLDER) as folder:
                self.make_dark(f"960x{rows}", folder)
                self.fccd(f"emulate --geometry 960x{rows} --frames {frames} --out hits.pcap", folder)
                for ranks in (1, 2):
                    seconds, start_up = [], []
                    for _ in range(5):
                        start = time.monotonic()
                        run = self.fccd(
                            f"replay hits.pcap --geometry 960x{rows} --dark dark.h5 --out run.h5 --ranks {ranks}",
                            folder,
                        )
                        seconds.append(run["seconds"])
                        start_up.append(time.monotonic() - start - run["seconds"])
                        Path(folder, "run.h5").unlink()
                    rate = frames / statistics.median(seconds)
                    row(
                        *(f"{frames:,} of 960x{rows}", ranks, f"{rate:,.0f}", f"{rate * rows / 960 / baseline:.1f}x"),
                        *(f"{statistics.median(start_up):.2f}", f"{run['bytes'] / run['events']:.2f}"),
                    )

    def live_run(self, geometry: str, fps: int, seconds: int, folder: str) -> None:
        self.make_dark(geometry, folder)
        both = f"--geometry {geometry} --frames {fps * seconds}"
        with subprocess.Popen(
            self.command(f"acquire {both} --listen 127.0.0.1:0 --dark dark.h5 --out run.h5 --ranks 2"),
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as daemon:
            assert daemon.stderr is not None
            address = next(line for line in daemon.stderr if line.startswith("listening")).split()[2]
            emulate = self.command(f"emulate {both} --fps {fps} --to {address}")
            with subprocess.Popen(emulate, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as camera:
                samples = []
                for _ in range(seconds - 1):
                    time.sleep(1)
                    samples.append(usage(daemon.pid))
                sent = json.loads(camera.communicate()[0])
            run = json.loads(daemon.communicate()[0])
        memory, cpu = zip(*samples, strict=True)
        row(
            *(geometry, f"{sent['frames_per_second']:,.0f}", f"{run['frames_expected']:,}"),
            run["frames_expected"] - run["frames_whole"],
            f"{memory[len(memory) // 10]:.0f}, {memory[len(memory) // 2]:.0f}, {memory[-1]:.0f}",
            *(f"{(cpu[-1] - cpu[0]) / (len(cpu) - 1):.2f}", f"{run['bytes'] / run['events']:.2f}"),
        )

    def live(self, rates: dict[str, int], seconds: int) -> None:
        heading(
            f"Live for {seconds} s on 2 ranks, to the disk",
            *("Geometry", "Frames/s sent", "Frames", "Not whole", "MiB early, midway, at the end"),
            *("Cores used", "Bytes a kept pixel"),
        )
        for geometry, fps in rates.items():
            with tempfile.TemporaryDirectory(dir=self.programs.parent) as folder:
                self.live_run(geometry, fps, seconds, folder)


def main() -> None:
    bench = Bench(Path(sys.argv[1]))
    parts: dict[str, Callable[[], None]] = {
        "kernels": bench.kernels,
        "replay": bench.replay,
        "line-rate": lambda: bench.live({"960x960": 670, "960x92": 6900}, 60),
        "paper-rate": lambda: bench.live({"960x960": 100, "960x92": 1000}, 300),
    }
    chosen = sys.argv[2:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    for name in chosen:
        parts[name]()


if __name__ == "__main__":
    main()
