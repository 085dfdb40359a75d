"""Runs the benchmarks of docs/performance.md and prints their tables.

usage: bench.py BIN_FOLDER [PART...]

A part is kernels, replay, line-rate, paper-rate, serve, or the name of another script in this folder, which
its own parts may follow.
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import epics

Summary = dict[str, Any]
HELPERS = {"bench", "volume_peers"}
MEMORY_FOLDER = "/dev/shm"
LOOPBACK_ONLY = {"AUTO_ADDR_LIST": "NO", "ADDR_LIST": "127.0.0.1"}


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


def time_on_cpu(process: int) -> float:
    """Finer than `usage`, but only of the threads that are alive."""
    threads = (stat for each in descendants(process) for stat in Path(f"/proc/{each}/task").glob("*/schedstat"))
    return sum(int(stat.read_text().split()[0]) for stat in threads) / 1e9


def put(name: str, value: object, wait: bool = True) -> None:
    """Sleeps while it waits, as pyepics itself would spin on one of the two cores."""
    done = threading.Event()
    epics.get_pv(f"BENCH:{name}", connect=True, timeout=30).put(value, callback=lambda **_: done.set())
    if wait and not done.wait(200):
        sys.exit(f"{name} did not complete")


class Bench:
    def __init__(self, programs: Path) -> None:
        self.programs = programs.resolve()
        os.environ.update({f"EPICS_{p}_{k}": v for p in ("CA", "PVA") for k, v in LOOPBACK_ONLY.items()})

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

    @contextmanager
    def daemon(self, more: str = "", geometry: str = "960x960") -> Iterator[int]:
        with tempfile.TemporaryDirectory(dir=self.programs.parent) as folder:
            self.make_dark(geometry, folder)
            words = f"serve --emulate --geometry {geometry} --ranks 2 --prefix BENCH: --dark dark.h5 {more}"
            command = self.command(words)
            log = Path(folder, "log")
            with log.open("w") as errors, subprocess.Popen(command, cwd=folder, stdout=errors, stderr=errors) as daemon:
                while "listening" not in log.read_text() and daemon.poll() is None:
                    time.sleep(0.1)
                try:
                    yield daemon.pid
                finally:
                    daemon.terminate()
            self.daemon_summary: Summary = json.loads(next(s for s in log.read_text().splitlines() if s[:1] == "{"))

    def serve(self) -> None:
        heading("fccd serve on 2 ranks, 960x960, through Channel Access", "What", "Result")
        self.short_runs()
        self.line_rate_with_clients()

    def short_runs(self) -> None:
        with self.daemon() as process:
            put("cam1:Acquire", 1)
            before = time_on_cpu(process)
            time.sleep(20)
            row("Idle, emulator included", f"{(time_on_cpu(process) - before) / 20:.1%} of a core")
            put("Sparse1:Capture", 1, wait=False)
            held = []
            for readout_ms, period in ((10, 0.01), (1.5, 0.001)):
                put("cam1:AcquirePeriod", period)
                seconds = []
                for run in range(1, 501):
                    start = time.monotonic()
                    put("cam1:Acquire", 1)
                    seconds.append(time.monotonic() - start)
                    if run in (100, 500):
                        handles = sum(len(os.listdir(f"/proc/{each}/fd")) for each in descendants(process))
                        held.append(f"{usage(process)[0]:.0f} MiB and {handles} handles")
                cuts = statistics.quantiles(seconds, n=100)
                row(
                    f"Acquire to done, one 1 ms frame that is read out in {readout_ms} ms",
                    f"median {1e3 * cuts[49]:.1f} ms, 99% within {1e3 * cuts[98]:.1f} ms",
                )
            row("After 100, 500, 600 and 1,000 runs", "; ".join(held))

    def line_rate_with_clients(self) -> None:
        frames = 670 * 60
        with self.daemon() as process, ExitStack() as clients:
            for name, value in (("ImageMode", "Multiple"), ("NumImages", frames), ("AcquirePeriod", 0.001)):
                put(f"cam1:{name}", value)
            put("Sparse1:Capture", 1, wait=False)
            images = []
            monitor = epics.PV("BENCH:image1:ArrayData", auto_monitor=True, callback=lambda **_: images.append(1))
            stalled = subprocess.Popen(["camonitor", "BENCH:image1:ArrayData"], stdout=subprocess.DEVNULL)
            clients.callback(stalled.kill)
            clients.callback(monitor.disconnect)
            time.sleep(3)
            stalled.send_signal(signal.SIGSTOP)
            start = time.monotonic()
            put("cam1:Acquire", 1)
            rate = frames / (time.monotonic() - start)
            whole = epics.caget("BENCH:Status1:FramesWhole_RBV", use_monitor=False)
            row(
                "Line rate for 60 s, with an image monitor and a stalled client",
                f"{whole:,.0f} of {frames:,} whole at {rate:.0f}/s; {len(images)} images; {usage(process)[0]:.0f} MiB",
            )


def run_chosen(parts: Mapping[str, Callable[[], object]]) -> None:
    """Those that the command line names after the folder, or else all."""
    chosen = sys.argv[2:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(f"the parts are: {', '.join(parts)}")
    for name in chosen:
        parts[name]()


def main() -> None:
    bench = Bench(Path(sys.argv[1]))
    parts: dict[str, Callable[[], object]] = {
        "kernels": bench.kernels,
        "replay": bench.replay,
        "line-rate": lambda: bench.live({"960x960": 670, "960x92": 6900}, 60),
        "paper-rate": lambda: bench.live({"960x960": 100, "960x92": 1000}, 300),
        "serve": bench.serve,
    }
    scripts = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.py")) if path.stem not in HELPERS}
    own_parts: list[str] = []
    if sys.argv[2:] and sys.argv[2] in scripts and not set(sys.argv[3:]) <= {*parts, *scripts}:
        own_parts, sys.argv[3:] = sys.argv[3:], []
    for name, script in scripts.items():
        parts[name] = partial(subprocess.check_call, [sys.executable, script, bench.programs, *own_parts])
    run_chosen(parts)


if __name__ == "__main__":
    main()
