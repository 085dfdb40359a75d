"""The daemon, and EPICS Base's own programs around it, all on ports of their own on the loopback address."""

import contextlib
import itertools
import os
import random
import socket
import subprocess
from pathlib import Path

from harness import ROOT, Background, wait_until

BASE = Path(os.environ.get("EPICS_BASE", ROOT / ".env/epics"))


def free_port():
    """Below the ports that the kernel hands out, so that no other socket comes by it later."""
    while True:
        port = random.randrange(20000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return str(port)


DAEMON_PORT, OUTSIDE_PORT = free_port(), free_port()
os.environ.update(
    EPICS_CA_AUTO_ADDR_LIST="NO",
    EPICS_CA_ADDR_LIST=f"127.0.0.1:{DAEMON_PORT} 127.0.0.1:{OUTSIDE_PORT}",
    EPICS_CAS_SERVER_PORT=DAEMON_PORT,
    EPICS_CA_REPEATER_PORT=free_port(),
    EPICS_PVA_AUTO_ADDR_LIST="NO",
    EPICS_PVA_ADDR_LIST="127.0.0.1",
    EPICS_PVA_BROADCAST_PORT=free_port(),
    EPICS_PVA_SERVER_PORT=free_port(),
    PYEPICS_LIBCA=str(BASE / "lib/linux-x86_64/libca.so"),
    PATH=f"{BASE}/bin/linux-x86_64:{os.environ['PATH']}",
)

import epics  # noqa: E402  (it reads the environment)

SERIAL = itertools.count()


def tool(name):
    return str(BASE / "bin/linux-x86_64" / name)


def run_tool(name, *arguments):
    return subprocess.run([tool(name), *arguments], capture_output=True, text=True, timeout=60)


class Daemon(Background):
    def __init__(self, words, prefix=None, geometry="--geometry 960x92", **options):
        Path("data").mkdir(exist_ok=True)
        self.prefix = prefix or f"T{next(SERIAL)}:"
        self.pvs = {}
        self.result = None
        super().__init__(f"serve --prefix {self.prefix} --data-root data --ring-mib 32 {geometry} {words}", **options)
        wait_until(lambda: "listening for" in self.log or self.process.poll() is not None)
        assert "listening for" in self.log, self.log
        self.address = self.log.split("packets on ")[1].split(",")[0]

    def pv(self, name):
        if name not in self.pvs:
            self.pvs[name] = epics.PV(self.prefix + name, auto_monitor=False, form="time")
            assert self.pvs[name].wait_for_connection(30), name
        return self.pvs[name]

    def __getitem__(self, name):
        pv = self.pv(name)
        return pv.get(as_string="enum" in pv.type or "char" in pv.type, use_monitor=False)

    def __setitem__(self, name, value):
        """Waits for the put to complete."""
        assert self.pv(name).put(value, wait=True, timeout=60) == 1, f"{name} did not complete"

    def start(self, name):
        self.pv(name).put(1)
        wait_until(lambda: self.pv(name + "_RBV").get(use_monitor=False) == 1)

    def set(self, block, **values):
        for name, value in values.items():
            self[f"{block}:{name}"] = value

    def severity(self, name):
        return self.pv(name).get_with_metadata(use_monitor=False)["severity"]

    @property
    def message(self):
        return self["cam1:StatusMessage_RBV"]

    def stop(self, status=0):
        if self.result is None:
            for pv in self.pvs.values():
                pv.disconnect()
            self.process.terminate()
            self.result = self.finish(status)
        return self.result


class OutsideIoc:
    """A soft IOC of analogue PVs."""

    def __init__(self, **values):
        self.prefix = f"OUT{next(SERIAL)}:"
        records = (
            f'record(ao, "{self.prefix}{n}") {{ field(VAL, "{v}") field(PINI, "YES") }}\n' for n, v in values.items()
        )
        Path("outside.db").write_text("".join(records))
        environment = os.environ | {
            "EPICS_CAS_SERVER_PORT": OUTSIDE_PORT,
            "EPICS_CAS_INTF_ADDR_LIST": "127.0.0.1",
            "EPICS_CAS_AUTO_BEACON_ADDR_LIST": "NO",
            "EPICS_CAS_BEACON_ADDR_LIST": "127.0.0.1",
        }
        command = [tool("softIoc"), "-S", "-D", BASE / "dbd/softIoc.dbd", "-d", "outside.db"]
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        Background.started += (self,)
        wait_until(lambda: self[next(iter(values))] is not None)

    def __getitem__(self, name):
        return epics.caget(self.prefix + name, use_monitor=False)

    def __setitem__(self, name, value):
        epics.caput(self.prefix + name, value, wait=True)
