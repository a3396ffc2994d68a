"""Jobs on made-up GPUs; see tests/recorder/gpus."""

import functools

from product import MPIWHY, ROOT, answer, from_conda_forge, run
from recording import OPEN_MPI, launch

SOURCES = ROOT / "tests/recorder/gpus"


@functools.cache
def folder_of_nvml_header():
    return from_conda_forge("cuda-nvml-dev", "nvml.h")


class StandIn:
    """A host with `count` GPUs; with none, it has CUDA's driver but no NVML."""

    def __init__(self, folder, count=2, fault="", newest_list=3, mpi=OPEN_MPI):
        self.folder, self.mpi = folder, mpi
        self.libraries = folder / "driver"
        self.libraries.mkdir()
        self.count, self.fault = count, fault
        self.compile("stand_in_cuda.c", "libcuda.so.1")
        if count:
            self.compile("stand_in_nvml.c", "libnvidia-ml.so.1", f"-DNEWEST_LIST={newest_list}",
                         f"-I{folder_of_nvml_header()}")
        run(mpi.c_compiler, "-O2", "-g", SOURCES / "cuda_job.c", self.libraries / "libcuda.so.1", "-o",
            folder / "job")

    def compile(self, source, name, *flags):
        run("cc", "-O2", "-shared", "-fPIC", "-s", *flags, SOURCES / source, f"-Wl,-soname,{name}", "-o",
            self.libraries / name)

    def variables(self):
        """For a job, which then finds the GPUs unused."""
        state = self.count.to_bytes(4, "little") + self.fault.encode()
        (self.libraries / "gpus").write_bytes(state.ljust(4096, b"\0"))
        return {"LD_LIBRARY_PATH": str(self.libraries)}

    def report(self, *arguments, ranks=2, wrapper=(), trace="trace", options=(), **variables):
        job = [self.mpi.launcher, "-np", ranks, *wrapper, "./job", *arguments]
        self.done = launch(self.folder, [MPIWHY, "record", "-o", trace, *options, "--", *job],
                           **self.variables(), **variables)
        return answer("report", self.folder / trace)

    def nvml_users(self):
        """The name and id of each process that has started NVML."""
        file = self.libraries / "users"
        return [line.split() for line in file.read_text().splitlines()] if file.exists() else []


def gpu_reasons(report):
    """With their seconds."""
    found = {}
    for part in (part for finding in report["findings"] for part in finding["parts"]):
        if (part["reason"] or "").startswith("gpu_"):
            found[part["reason"]] = found.get(part["reason"], 0) + part["seconds"]
    return found


def finding_for(report, reason):
    return next(finding for finding in report["findings"] if finding["reason"] == reason)
