"""Runs the benchmarks of docs/features.md and prints their tables.

usage: features.py BIN_FOLDER [images] [engine] [million]

The peer for SURF is timed if FCCD_MAHOTAS_PYTHON names a Python that has mahotas and Pillow.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from bench import heading, row
from PIL import Image
from skimage import data

CORES = sorted(os.sched_getaffinity(0))
FORMATS = {
    "grey TIFF": ("L", "tif", {}),
    "grey TIFF, Deflate": ("L", "tif", {"compression": "tiff_adobe_deflate"}),
    "grey PNG": ("L", "png", {}),
    "colour PNG": ("RGB", "png", {}),
    "colour JPEG": ("RGB", "jpg", {}),
}
PEER = """
import sys, time, pathlib, numpy as np
from PIL import Image
{}
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
start = time.perf_counter()
for file in files:
    image = np.array(Image.open(file).convert("L"))
    {}
print((time.perf_counter() - start) / len(files))
"""
# A child's peak memory starts from its parent's, so this small process stands between.
MEASURED = """
import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_maxrss)
sys.exit(status != 0)
"""
PEERS = {
    "lbp": (
        sys.executable,
        "from skimage.feature import local_binary_pattern",
        "np.bincount(local_binary_pattern(image, 8, 1, 'uniform').astype(int).ravel())",
    ),
    "surf": (
        os.environ.get("FCCD_MAHOTAS_PYTHON", ""),
        "from mahotas.features import surf",
        "surf.surf(image, max_points=10)",
    ),
}


def pinned(cores: int, *words: object) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, CORES[:cores])), *map(str, words)]


def features(programs: Path, words: str, cores: int = 1) -> tuple[int, float, float]:
    """The images, the seconds of the whole command, and the most MiB that any of its processes held."""
    command = f"{programs}/fccd features {words} --ranks {cores} --out out.h5 --overwrite --json"
    start = time.perf_counter()
    done = subprocess.run(pinned(cores, sys.executable, "-Sc", MEASURED, *command.split()), capture_output=True)
    seconds = time.perf_counter() - start
    assert done.returncode == 0, done.stderr
    summary, kibibytes = done.stdout.splitlines()
    return json.loads(summary)["images"], seconds, int(kibibytes) / 1024


def crops(count: int, rows: int, columns: int) -> list[Image.Image]:
    """Of the photographs and micrographs that come with scikit-image."""
    random = np.random.default_rng(1)
    names = ("immunohistochemistry", "astronaut", "coffee", "chelsea", "rocket", "brick", "grass", "gravel")
    originals = [getattr(data, name)() for name in names]
    made = []
    for number in range(count):
        original = originals[number % len(originals)]
        top, left = random.integers(np.subtract(original.shape[:2], (rows, columns)))
        made.append(Image.fromarray(original[top : top + rows, left : left + columns]))
    return made


def images(programs: Path) -> None:
    heading("256x384 images on one core, with reading", "Kind", "Files", "fccd, ms", "Peer, ms", "Ratio")
    for name, (mode, ending, options) in FORMATS.items():
        folder = Path(tempfile.mkdtemp(dir="."))
        for number, crop in enumerate(crops(32, 256, 384)):
            crop.convert(mode).save(folder / f"{number}.{ending}", None, **options)
        for kind, (python, imports, work) in PEERS.items():
            Path("list.txt").write_text(f"{folder}\n" * (120 if kind == "lbp" else 40))
            count, seconds, _ = features(programs, f"list.txt --kind {kind}")
            script = PEER.format(imports, work)
            peer = float(subprocess.check_output(pinned(1, python, "-c", script, folder))) if python else np.nan
            row(kind, name, f"{1e3 * seconds / count:.3f}", f"{1e3 * peer:.1f}", f"{peer * count / seconds:.1f}")


def engine(programs: Path) -> None:
    heading("The engine's cost for an empty item, unbatched", "Ranks", "Cores", "Microseconds")
    for ranks, cores in ((1, 1), (1, 2), (2, 2)):
        launcher = ("mpiexec.gforker", "-n", ranks) if ranks > 1 else ()
        command = pinned(cores, *launcher, programs / "fccd_engine_bench")
        row(ranks, cores, subprocess.check_output(command, text=True, env=os.environ | {"UCX_TLS": "self,sm"}).strip())


def million(programs: Path) -> None:
    heading("LBP of 64x64 JPEG files", "Images", "From", "Ranks", "Images/s", "MiB a rank")
    Path("small").mkdir()
    for number, crop in enumerate(crops(10000, 64, 64)):
        crop.convert("RGB").save(f"small/{number}.jpg")
    with tarfile.open("small.tar", "w") as archive:
        archive.add("small")
    for source, repeats, cores in (("small", 10, 2), ("small", 100, 2), ("small", 100, 1), ("small.tar", 100, 2)):
        Path("list.txt").write_text(f"{source}\n" * repeats)
        count, seconds, most = features(programs, "list.txt", cores)
        row(count, "archives" if source.endswith("tar") else "folders", cores, f"{count / seconds:.0f}", f"{most:.0f}")


def main() -> None:
    programs = Path(sys.argv[1]).resolve()
    benchmarks = {"images": images, "engine": engine, "million": million}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[2:] or benchmarks:
            benchmarks[name](programs)


if __name__ == "__main__":
    main()
