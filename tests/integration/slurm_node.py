"""A real one-node Slurm, in network and mount namespaces of its own, so the machine's set-up is left alone."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

# A card is a device file that only Slurm believes in.
START = """
set -e
ip link set lo up
ip addr add 127.0.0.2/8 dev lo
mkdir -p /etc/slurm state spool
mount --bind . /etc/slurm
mount --bind hosts /etc/hosts
mknod gpu0 c 1 3
mknod gpu1 c 1 5
mungekey -c -k munge.key
munged -F -f --key-file="$PWD/munge.key" \\
    --socket="$PWD/munge.sock" --pid-file="$PWD/munge.pid" --seed-file="$PWD/seed" &
until test -S munge.sock; do sleep 0.1; done
slurmctld -D &
slurmd -D &
wait
"""


def wait_until(condition, seconds=600):
    limit = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < limit, "waited in vain"
        time.sleep(0.5)
    return found


class Node:
    def __init__(self, pid):
        self.enter = ["nsenter", f"--target={pid}", "--net", "--mount"]

    def start(self, *command, cwd="/", **options):
        return subprocess.Popen([*self.enter, f"--wd={cwd}", *map(str, command)], text=True, **options)

    def ask(self, *command, cwd="/"):
        with self.start(*command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            return process.communicate()[0]

    def queue(self):
        """The rule of each job that is waiting or running. A controller has none."""
        return self.ask("squeue", "--noheader", "--format=%k").split()

    def records(self):
        lines = self.ask("scontrol", "--oneliner", "show", "job").splitlines()
        return [dict(field.partition("=")[::2] for field in line.split()) for line in lines]


@contextmanager
def slurm_node(folder):
    if os.geteuid() or not all(map(shutil.which, ("slurmctld", "munged", "ip", "nsenter"))):
        pytest.skip("needs root, and Debian's slurm-wlm, munge and iproute2")
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={folder}/munge.sock",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "node.pid",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SlurmdParameters": "config_overrides",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "MinJobAge": 100_000,
        "GresTypes": "gpu",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000 Gres=gpu:card:1,gpu:big-card:1 Features=fast",
    }
    partitions = [f"PartitionName={name} Nodes=ALL State=UP\n" for name in ("cpu", "cards")]
    partitions.append("PartitionName=urgent Nodes=ALL State=UP PriorityTier=2\n")
    (folder / "slurm.conf").write_text("".join([*(f"{key}={value}\n" for key, value in settings.items()), *partitions]))
    (folder / "gres.conf").write_text(
        f"Name=gpu Type=card File={folder}/gpu0\nName=gpu Type=big-card File={folder}/gpu1\n"
    )
    (folder / "hosts").write_text(f"127.0.0.1 localhost {host}\n")
    command = ["unshare", "--net", "--mount", "sh", "-c", START]
    with (
        (folder / "daemons.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, start_new_session=True) as daemons,
    ):
        node = Node(daemons.pid)
        try:
            wait_until((folder / "node.pid").exists, 60)
            wait_until(lambda: "idle" in node.ask("sinfo"), 60)
            yield node
        finally:
            if (folder / "node.pid").exists():
                node.ask("scancel", "--me")
            os.killpg(daemons.pid, signal.SIGTERM)
