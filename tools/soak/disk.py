"""A small disk inside the data root, which only this mount namespace sees."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import wait_until

FOLDER = Path("data/small")
BALLAST = FOLDER / "ballast"


@contextmanager
def mounted() -> Iterator[None]:
    FOLDER.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "soak", FOLDER], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", FOLDER], check=True)


def leave(free_bytes: int) -> None:
    """Fills the rest, as another program would."""
    with BALLAST.open("ab", buffering=0) as ballast:
        while (surplus := shutil.disk_usage(FOLDER).free - free_bytes) > 0:
            with suppress(OSError):  # the daemon has taken some meanwhile
                os.posix_fallocate(ballast.fileno(), BALLAST.stat().st_size, min(surplus, 2**24))


def check_empty() -> None:
    BALLAST.unlink(missing_ok=True)
    with suppress(AssertionError):
        wait_until(lambda: shutil.disk_usage(FOLDER).used == 0, 10)
    used = shutil.disk_usage(FOLDER).used
    assert used == 0, f"its files are deleted, but {used} bytes of the full disk are not free again"
