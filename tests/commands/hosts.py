"""Three hosts on one machine. Each has its own network, name, IPC and /dev/shm, and a cable to a private switch."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

NAMES = ["blade0", "blade1", "blade2"]
# Root keeps its user namespace, and with it the right to a large socket buffer.
NEW_USER = [] if os.geteuid() == 0 else ["--map-root-user"]
SAME_USER = ["--user", "--preserve-credentials"] if NEW_USER else []


def address(host):
    return f"192.0.2.{NAMES.index(host) + 1}"


def hold(*command):
    """A process that does nothing but keep its namespaces, until its input is closed."""
    holder = subprocess.Popen([*command, "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    if not holder.stdout.readline():
        raise OSError(f"{command[0]} ended with status {holder.wait()}")
    return holder


class Cluster:
    """Raises OSError or CalledProcessError where it cannot be made. Its files go in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.holders = {"switch": hold("unshare", "--net", *NEW_USER)}
        self.on_switch = ["nsenter", f"--target={self.holders['switch'].pid}", "--net", *SAME_USER]
        self.switch("ip link add name br0 type bridge; ip address add 192.0.2.100/24 dev br0; ip link set br0 up")
        (folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(f"{address(each)} {each}\n" for each in NAMES))
        (folder / "hostfile").write_text("".join(f"{host}:1\n" for host in NAMES))
        for host in NAMES:
            self.add(host)
        cases = "".join(f'{host}) exec {" ".join(self.enter(host))} sh -c "$*";;\n' for host in NAMES)
        (folder / "rsh").write_text(f"#!/bin/sh\nhost=$1; shift\ncase $host in\n{cases}esac\n")
        (folder / "rsh").chmod(0o755)

    def add(self, host):
        self.holders[host] = hold(*self.on_switch, "unshare", "--net", "--uts", "--ipc", "--mount")
        self.switch(
            f"ip link add name {host} mtu 9000 type veth peer name eth0 mtu 9000 netns {self.holders[host].pid};"
            f"ip link set {host} master br0 up"
        )
        setup = (
            f"hostname {host}; mount --bind {self.folder}/hosts /etc/hosts; mount -t tmpfs shm /dev/shm;"
            "mount -t sysfs sys /sys;"
            f"ip address add {address(host)}/24 dev eth0; ip link set eth0 up; ip link set lo up"
        )
        subprocess.run([*self.on(host), "sh", "-ec", setup], check=True)

    def switch(self, script):
        subprocess.run([*self.on_switch, "sh", "-ec", script], check=True)

    def enter(self, host):
        """From another of the hosts. Entering a mount namespace loses the working folder, so it is passed on."""
        return ["nsenter", f"--target={self.holders[host].pid}", "--net", "--uts", "--ipc", "--mount", "--wd=."]

    def on(self, host):
        """Goes before a command."""
        return [*self.enter(host), *SAME_USER]

    @property
    def mpiexec(self):
        """As in docs/cluster.md, but for how the other hosts are reached."""
        return [
            *self.on(NAMES[0]),
            shutil.which("mpiexec.hydra", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}"),
            *f"-f {self.folder}/hostfile -launcher rsh -launcher-exec {self.folder}/rsh".split(),
            *["-genv", "UCX_TLS", "tcp,self", "-genv", "UCX_NET_DEVICES", "eth0", "-genv", "UCX_MEM_EVENTS", "no"],
        ]

    def traffic(self):
        """The bytes that each host has received and sent."""
        tables = (Path(f"/proc/{self.holders[host].pid}/net/dev").read_text() for host in NAMES)
        return [[int(count) for count in table.split("eth0:")[1].split()[0:9:8]] for table in tables]

    def processes(self, host):
        """All on that host but its holder."""
        holder, found = self.holders[host].pid, []
        network = os.readlink(f"/proc/{holder}/ns/net")
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.readlink(process / "ns/net") == network and int(process.name) != holder:
                    found.append(int(process.name))
        return found

    def kill(self, host):
        for process in self.processes(host):
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def plug(self, host, plugged):
        """Both ends of the cable stay up, so that nothing but silence tells of it."""
        self.switch(f"ip link set {host} {'master br0' if plugged else 'nomaster'}")

    def reset(self):
        for host in NAMES:
            self.kill(host)
            self.plug(host, True)

    def close(self):
        for holder in self.holders.values():
            holder.communicate()
