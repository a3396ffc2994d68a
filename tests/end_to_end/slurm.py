"""usage: slurm.py COMMAND...

Runs COMMAND in an allocation of a one-node Slurm cluster. Start it on the two-host lab's first host:
the daemons then listen only on that private network, and they keep their files in the lab's folder.
"""

import os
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
SelectTypeParameters=CR_Core
ReturnToService=2
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
{node}
PartitionName=all Nodes=node1 Default=YES
"""


def main():
    folder = Path(os.environ["TWO_HOSTS_FOLDER"]) / "slurm"
    (folder / "spool").mkdir(parents=True)
    node = subprocess.check_output(["slurmd", "-C"], text=True).splitlines()[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, node=node))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    daemons = [subprocess.Popen(["setpriv", "--pdeathsig", "KILL", name, "-D"], stdout=sys.stderr)
               for name in ("slurmctld", "slurmd")]
    try:
        return subprocess.run(["salloc", "--ntasks=2", *sys.argv[1:]], timeout=60).returncode
    finally:
        for daemon in daemons:
            daemon.kill()
            daemon.wait()


if __name__ == "__main__":
    sys.exit(main())
