"""usage: slurm.py COMMAND...

Runs COMMAND in an allocation of a one-node Slurm cluster. Start it on the two-host lab's first host:
the daemons then listen only on that private network, and they keep their files in the lab's folder.
"""

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

CONFIGURATION = """
ClusterName=lab
SlurmctldHost=node1
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
ReturnToService=2
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
{node}
PartitionName=all Nodes=node1 Default=YES
"""


def status_of(command):
    """Reaps orphans meanwhile. Slurm waits for a step's, and a container's init may take seconds."""
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)
    process = subprocess.Popen(command)
    signal.signal(signal.SIGALRM, lambda *_: process.kill())
    signal.alarm(110)
    while (ended := os.wait())[0] != process.pid:
        continue
    return os.waitstatus_to_exitcode(ended[1])


def main():
    folder = Path(os.environ["TWO_HOSTS_FOLDER"]) / "slurm"
    (folder / "spool").mkdir(parents=True)
    node = subprocess.check_output(["slurmd", "-C"], text=True).splitlines()[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, node=node))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    daemons = [subprocess.Popen(["setpriv", "--pdeathsig", "KILL", name, "-D"], stdout=sys.stderr)
               for name in ("slurmctld", "slurmd")]
    try:
        return status_of(["salloc", "--ntasks=2", *sys.argv[1:]])
    finally:
        for daemon in daemons:
            daemon.kill()
            daemon.wait()


if __name__ == "__main__":
    sys.exit(main())
