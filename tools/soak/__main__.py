"""The command line, and the mount namespace in which the soak has a disk of its own to fill."""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

IN_NAMESPACE = "FCCD_SOAK_NAMESPACE"


def enter_mount_namespace() -> None:
    """Starts this program again inside one, if the host allows that."""
    # Root keeps its user namespace, and with it the right to a large socket buffer.
    for unshare in (["unshare", "--mount"], ["unshare", "--mount", "--map-root-user"]):
        trial = [*unshare, "mount", "-t", "tmpfs", "trial", tempfile.gettempdir()]
        if shutil.which("unshare") and subprocess.run(trial, capture_output=True, check=False).returncode == 0:
            os.execvpe("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], os.environ | {IN_NAMESPACE: "1"})


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak", description="Soaks the daemon under faults. See docs/soak.md.")
    parser.add_argument("programs", type=Path, help="the folder that holds fccd")
    parser.add_argument("minutes", type=float, nargs="?", default=30, help="0 tries each mishap once (default 30)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="fixes every choice")
    parser.add_argument("--only", type=lambda text: text.split(","), metavar="MISHAP,...", help="leave out the others")
    parser.add_argument("--longest", type=float, default=70, metavar="SECONDS", help="of one run (default 70)")
    parser.add_argument("--folder", type=Path, help="on the disk to write to (default: the temporary folder)")
    options = parser.parse_args()
    if IN_NAMESPACE not in os.environ:
        enter_mount_namespace()

    os.environ["FCCD"] = str(options.programs.resolve() / "fccd")
    from .mishaps import MISHAPS  # the tests' helpers read FCCD as they are imported
    from .rounds import soak

    if unknown := set(options.only or ()) - set(MISHAPS):
        parser.error(f"there is no mishap called {unknown.pop()}. They are: {', '.join(MISHAPS)}")
    folder = Path(tempfile.mkdtemp(prefix="fccd-soak-", dir=options.folder)).resolve()
    os.chdir(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Seed {options.seed}, in {folder}", flush=True)
    try:
        soak(options.seed, 60 * options.minutes, options.longest, options.only, IN_NAMESPACE in os.environ)
    except Exception:
        traceback.print_exc()
        print(f"The soak failed with seed {options.seed}. Its logs and last files are in {folder}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        return 130
    shutil.rmtree(folder)
    return 0


sys.exit(main())
