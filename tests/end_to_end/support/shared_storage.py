"""FUSE as a network file system: with delays, stalls, cached look-ups and locks that are local to a mount.

As a program it serves one mount. `mounted` is for the tests.
"""

import errno
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Mount:
    folder: Path
    server: subprocess.Popen
    log: Path

    @contextmanager
    def stalled(self):
        self.server.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.server.send_signal(signal.SIGCONT)

    def operations(self):
        """How often each operation came, as (operation, file name, whether it succeeded)."""
        return Counter((words[0], words[1].rsplit("/")[-1], words[2] == "True")
                       for words in map(str.split, self.log.read_text().splitlines()))


class NoFuse(Exception):
    pass


@contextmanager
def mounted(disk, folder, delay_s=0.0, quota=sys.maxsize):
    """One host's view of `disk`, beside it. As on NFS, the quota shows only when a write fails."""
    disk.mkdir(exist_ok=True)
    folder.mkdir()
    log = folder.with_suffix(".log")
    with log.open("w") as output:
        # By relative names, so that it is not taken for a process of the job in that folder.
        server = subprocess.Popen([sys.executable, __file__, disk.name, folder.name, str(delay_s),
                                   str(quota)],
                                  cwd=disk.parent, stdout=output, start_new_session=True)
    try:
        while not folder.is_mount():
            if server.poll() is not None:
                raise NoFuse("this machine does not let this user mount a FUSE file system")
            time.sleep(0.01)
        yield Mount(folder, server, log)
    finally:
        server.terminate()
        server.wait()


def serve(disk, folder, delay_s, quota):
    import fusepy

    def fields(status, prefix, names):
        return {prefix + name: getattr(status, prefix + name) for name in names.split()}

    class Storage(fusepy.Operations):
        mkdir, rmdir, unlink, chmod = map(staticmethod, (os.mkdir, os.rmdir, os.unlink, os.chmod))

        def __call__(self, operation, path, *arguments):
            time.sleep(delay_s)
            succeeded = False
            try:
                result = super().__call__(operation, disk + (path or "/"), *arguments)
                succeeded = True
                return result
            finally:
                os.write(1, f"{operation} {path} {succeeded}\n".encode())

        def getattr(self, path, file=None):
            return fields(os.fstat(file) if file else os.lstat(path), "st_", "mode nlink size uid gid mtime")

        def readdir(self, path, file):
            return [".", "..", *os.listdir(path)]

        def rename(self, path, new):
            return os.rename(path, disk + new)

        def create(self, path, mode):
            return os.open(path, os.O_RDWR | os.O_CREAT, mode)

        def open(self, path, flags):
            return os.open(path, flags)

        def read(self, path, size, offset, file):
            return os.pread(file, size, offset)

        def write(self, path, data, offset, file):
            growth = offset + len(data) - os.fstat(file).st_size
            if quota < sys.maxsize and growth > 0:
                if sum(other.stat().st_size for other in Path(disk).rglob("*")) + growth > quota:
                    raise fusepy.FuseOSError(errno.EDQUOT)
            return os.pwrite(file, data, offset)

        def truncate(self, path, length, file=None):
            return os.truncate(path, length)

        def release(self, path, file):
            return os.close(file)

    fusepy.FUSE(Storage(), folder, foreground=True, nothreads=True, big_writes=True, negative_timeout=30)


if __name__ == "__main__":
    serve(os.path.abspath(sys.argv[1]), sys.argv[2], float(sys.argv[3]), int(sys.argv[4]))
