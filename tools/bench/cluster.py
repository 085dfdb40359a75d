"""What a frame costs each thread and each link, on three hosts that are network namespaces. For docs/cluster.md.

usage: cluster.py BIN_FOLDER
"""

import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, closing, suppress
from pathlib import Path
from typing import Any

from bench import heading, row

sys.path.append(str(Path(__file__).parents[2] / "tests/commands"))
import harness
from hosts import NAMES, Cluster, address

LISTEN = f"{address('blade0')}:49201"


def thread_times(cluster: Any) -> dict[tuple[str, str], float]:
    """The seconds on a processor of each thread of fccd, by its host and its role or number."""
    times = {}
    for host in NAMES:
        for process in cluster.processes(host):
            with suppress(OSError):
                if os.readlink(f"/proc/{process}/exe") != harness.FCCD:
                    continue
                for task in Path(f"/proc/{process}/task").iterdir():
                    real_time = os.sched_getscheduler(int(task.name)) == os.SCHED_FIFO
                    role = "receiver" if real_time else "MPI" if task.name == str(process) else task.name
                    times[host, role] = int((task / "schedstat").read_text().split()[0]) / 1e9
    return times


def live(cluster: Any, geometry: str, fps: int) -> None:
    """A camera that is faster than rank 0 alone would spread its frames, so that case is `scatter`."""
    seconds = 8
    both = f"--geometry {geometry} --frames {(seconds + 3) * fps}"
    job = harness.Background(f"acquire {both} --listen {LISTEN} --dark dark.h5 --out run.h5", cluster.mpiexec)
    harness.wait_until(lambda: "listening on" in job.log)
    harness.Background(f"emulate {both} --fps {fps} --to {LISTEN}", cluster.on_switch)
    time.sleep(2)
    start, before, traffic = time.monotonic(), thread_times(cluster), cluster.traffic()
    time.sleep(seconds)
    frames = (time.monotonic() - start) * fps
    used = Counter(thread_times(cluster))
    used.subtract(before)
    for host, then, now in zip(NAMES, traffic, cluster.traffic(), strict=True):
        costs = {role: 1e6 * max(0, cost) / frames for (where, role), cost in used.items() if where == host}
        named = [costs.pop(role, 0) for role in ("receiver", "MPI")]
        cells = [f"{cost:.0f}" for cost in (*named, max(costs.values()), sum(costs.values()))]
        row(
            f"{geometry} at {fps}/s",
            host,
            *cells,
            *(f"{(b - a) / frames / 1e3:.0f}" for a, b in zip(then, now, strict=True)),
        )
    job.finish()
    Path("run.h5").unlink()


def scatter(cluster: Any, geometry: str) -> None:
    """Darks, from a capture that is read as fast as can be: whole frames go out, and next to nothing comes back."""
    sent = cluster.traffic()[0][1]
    job = harness.Background(f"dark hits.pcap --geometry {geometry} --out spread.h5", cluster.mpiexec)
    used: dict[tuple[str, str], float] = {}
    while job.process.poll() is None:
        used |= thread_times(cluster)
        time.sleep(0.1)
    job.finish()
    megabytes = (cluster.traffic()[0][1] - sent) / 1e6
    row(geometry, f"{megabytes:.0f}", f"{1e6 * used['blade0', 'MPI'] / megabytes:.0f}")


def main() -> None:
    harness.FCCD = str(Path(sys.argv[1]).resolve() / "fccd")
    with (
        tempfile.TemporaryDirectory(dir=Path(sys.argv[1]).resolve().parent) as folder,
        chdir(folder),
        closing(Cluster(Path(folder))) as cluster,
    ):
        heading(
            "Live, for each frame: microseconds of a thread, and kB on the host's cable",
            *("Stream", "Host", "Receiver", "MPI", "Busiest other", "All others", "kB in", "kB out"),
        )
        for geometry, fps in (("960x960", 400), ("960x92", 4000)):
            harness.fccd(f"emulate --geometry {geometry} --scene dark --frames 50 --out dark.pcap --overwrite")
            harness.fccd(f"dark dark.pcap --geometry {geometry} --out dark.h5 --overwrite")
            live(cluster, geometry, fps)
        heading(
            "Scattering whole frames", "Geometry", "MB sent by rank 0", "Microseconds of its MPI thread for each MB"
        )
        harness.fccd("emulate --geometry 960x960 --frames 2000 --out hits.pcap")
        scatter(cluster, "960x960")


if __name__ == "__main__":
    main()
