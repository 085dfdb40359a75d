"""Runs the benchmarks of docs/laue.md and prints their table.

usage: laue.py BIN_FOLDER [patterns] [ranks] [memory]

`patterns` and `ranks` need the reference data, whose folder FCCD_TEST_DATA names.
"""

import json
import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from bench import heading, row

DATA = Path(os.environ.get("FCCD_TEST_DATA", Path(__file__).resolve().parents[3] / "shared/data")) / "laue"
GERMANIUM = "--det 77.6009,1024.5856,1124.6677,0.3689,0.3483,0.0734 --phase Ge --energy 5,28"
SCAN_COLUMNS = ("Images indexed", "Ranks", "Images/s", "Analysis of one, ms", "MiB a rank")
NICKEL = "--det 70,260,250,0.3,-0.2,0.3,512,512 --phase Ni"


def index(fccd: Path, words: str, cores: int = 1) -> tuple[dict[str, Any], float, float]:
    """The summary, the seconds of the whole command, and the most MiB that any of its processes held."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = f"taskset -c {allowed} {fccd} laue index {words} --ranks {cores} --out result.h5 --overwrite --json"
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command.split(), stdout=output, stderr=subprocess.DEVNULL)
        _, status, resources = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        assert status == 0, command
        output.seek(0)
        # A child's peak memory starts from this process's, so the list of all patterns is not read.
        summary = json.loads(output.read(4096).split(b',"patterns"')[0] + b"}")
    return summary, seconds, resources.ru_maxrss / 1024


def link_scan(images: list[Path], count: int) -> Path:
    folder = Path(tempfile.mkdtemp(dir="."))
    for number in range(count):
        (folder / f"image_{number:05}.tif").symlink_to(images[number % len(images)].resolve())
    return folder


def germanium_image() -> Path:
    Path("ge.tif").write_bytes(lzma.decompress((DATA / "ge_image/ge.tif.xz").read_bytes()))
    return Path("ge.tif")


def patterns(fccd: Path) -> None:
    heading("One pattern on one core, median of 11", "Input", "Grains", "File to strain, ms", "Whole command, ms")
    for name, words in {
        "Ge image": f"{germanium_image()} {GERMANIUM}",
        "UO2 peaks": f"{DATA}/uo2_poly/UO2_0028.cor --phase UO2",
        "GaN on Si peaks": f"{DATA}/gan_on_si/GaN_Si.cor --phase Si,GaN",
        "UO2 peaks, by triplets": f"{DATA}/uo2_poly/UO2_0028.cor --phase UO2 --method triplets",
    }.items():
        runs = [index(fccd, words) for _ in range(11)]
        analysis = statistics.median(summary["analysis_seconds"] for summary, _, _ in runs)
        row(name, runs[0][0]["grains"], f"{1e3 * analysis:.1f}", f"{1e3 * statistics.median(r[1] for r in runs):.0f}")


def scan(fccd: Path, words: str, cores: int) -> None:
    summary, seconds, most = index(fccd, words, cores)
    points = summary["points_indexed"]
    row(points, cores, f"{points / seconds:.1f}", f"{1e3 * summary['analysis_seconds'] / points:.2f}", f"{most:.0f}")


def ranks(fccd: Path) -> None:
    heading("A scan of the Ge image", *SCAN_COLUMNS)
    folder = link_scan([germanium_image()], 3000)
    for cores in (1, 2):
        scan(fccd, f"{folder} {GERMANIUM} --scan 60x50", cores)


def memory(fccd: Path) -> None:
    heading("Long scans of simulated 512x512 images", *SCAN_COLUMNS)
    subprocess.run(f"{fccd} laue simulate {NICKEL} --scan 10x10 --out made".split(), check=True, capture_output=True)
    short, long = (link_scan(sorted(Path("made").glob("*.tif")), count) for count in (6000, 60000))
    scan(fccd, f"{short} {NICKEL} --scan 300x20", 2)
    for cores in (2, 1):
        scan(fccd, f"{long} {NICKEL} --scan 300x200", cores)


def main() -> None:
    fccd = Path(sys.argv[1]).resolve() / "fccd"
    benchmarks = {"patterns": patterns, "ranks": ranks, "memory": memory}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[2:] or benchmarks:
            if name == "memory" or DATA.is_dir():
                benchmarks[name](fccd)
            else:
                print(f"\n{name} is skipped: there is no reference data in {DATA}")


if __name__ == "__main__":
    main()
