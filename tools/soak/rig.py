"""The processes of a beamline: the daemon, its camera, an outside IOC, EPICS clients and a viewer."""

import os
import signal
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import epics
import numpy as np
from beamline import Daemon, OutsideIoc, tool
from harness import Background, children, wait_until

from .truth import SIGMA, Mode

PREFIX = "SOAK:"
RANK_TIMEOUT_S = 8


class Rig:
    def __init__(self, modes: list[Mode]) -> None:
        self.modes = modes
        self.tally: Counter[str] = Counter()
        self.wrong_images = 0
        self.camera: Any = None
        self.control = "127.0.0.1:0"
        self.programs = [self._run("caRepeater")]
        self.outside = OutsideIoc(celsius=-20, low=4, middle=15, high=30, current=102)
        self.clients = [
            self._run("camonitor", "-#", "100", PREFIX + "image1:ArrayData", PREFIX + "cam1:ArrayCounter_RBV"),
            self._run("pvmonitor", "-r", "field(uniqueId)", PREFIX + "Pva1:Image"),
        ]
        self.programs += self.clients

    @staticmethod
    def _run(name: str, *arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen([tool(name), *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def new_camera(self, words: str) -> None:
        """The emulator takes its faults as it starts, so each run has one of its own, at the same address."""
        if self.camera and self.camera.process.poll() is None:
            self.camera.process.terminate()
            assert self.camera.finish().summary["violations"] == []
        self.camera = Background(f"emulate --control {self.control} --powered {words}")
        wait_until(lambda: "opens at" in self.camera.log or self.camera.process.poll() is not None)
        self.control = self.camera.log.split("listening on ")[1].split()[0]

    def start_daemon(self, ranks: int) -> None:
        if self.camera is None:
            self.new_camera("--geometry 960x92")
        stream = self.camera.log.split("opens at ")[1].split()[0]
        pv = self.outside.prefix
        epics.ca.clear_cache()  # the channels of the last daemon would take seconds to find this one
        epics.ca.replace_printf_handler(lambda *_: 0)  # it would report the end of each
        self.daemon = Daemon(
            f"--ranks {ranks} --rank-timeout {RANK_TIMEOUT_S} --listen 127.0.0.1:0 --ring-mib 256 --timeout 5 "
            f"--control {self.control} --camera {stream} --sigma {SIGMA} --saved-pvs {pv}current "
            f"--temperature-pvs {pv}celsius --supply-pvs {pv}low,{pv}middle,{pv}high "
            "--distance 4 --energy 8 --beam-y 45.5",
            PREFIX,
        )
        self.ranks = [self.daemon.rank(rank) for rank in range(ranks)] if ranks > 1 else [self.daemon.process.pid]
        self.writer = self.ranks[min(1, ranks - 1)]
        self.frames_of_daemon = 0
        self.daemon.pvs["images"] = epics.PV(PREFIX + "image1:ArrayData", auto_monitor=True, callback=self._see_image)
        self.tally["daemons"] += 1

    def _see_image(self, value: Any, **_: Any) -> None:
        for mode in self.modes:
            if np.size(value) == mode.rows * 960:
                self.tally["images"] += 1
                self.wrong_images += not mode.was_sent(value.view(np.uint16))

    def start_viewer(self) -> None:
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(Path.cwd())}
        self.viewer = Background(f"view --attach {PREFIX}", env=environment)

    def check_clients(self) -> None:
        assert self.viewer.process.poll() is None, f"the viewer has ended:\n{self.viewer.log}"
        assert all(client.poll() is None for client in self.clients), "an EPICS client has ended"
        assert self.wrong_images == 0, "an EPICS client was given an image that the camera never sent"

    def stop_viewer(self) -> None:
        self.viewer.process.terminate()
        self.tally["pictures"] += self.viewer.finish().summary.get("pictures", 0)

    def wait_for_daemon(self, status: int) -> dict[str, Any]:
        """Until all its processes have ended. Gives its summary."""
        for pv in self.daemon.pvs.values():
            pv.disconnect()
        summary: dict[str, Any] = self.daemon.finish(status).summary
        wait_until(lambda: not any(Path(f"/proc/{rank}/exe").exists() for rank in self.ranks))
        return summary

    def daemon_mib(self) -> int:
        return sum(int(Path(f"/proc/{rank}/statm").read_text().split()[1]) for rank in self.ranks) // 256

    def kill_all(self) -> None:
        jobs: tuple[Any, ...] = Background.started
        for process in [*self.programs, *(job.process for job in jobs)]:
            if process.poll() is None:
                with suppress(OSError):
                    for launcher in children(process.pid):
                        os.killpg(launcher, signal.SIGKILL)
                process.kill()
                process.wait()
