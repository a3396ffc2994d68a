"""The scoreboard's cases: runs with planted causes, and the control runs that lack them."""

from dataclasses import dataclass, replace

from . import surroundings
from .job import Job
from .product import PROGRAMS
from .synthetic import SyntheticJob

Run = Job | SyntheticJob


@dataclass(frozen=True)
class Case:
    name: str
    description: str
    # The planted run, then a control without the first cause, then one without the second too.
    runs: tuple[Run, ...]
    # "cause" or "cause/reason", largest first; none for a healthy run.
    planted: tuple[str, ...] = ()
    # If given, the finding is that of `mpiwhy scaling` beside these layouts (hosts, ranks per host).
    beside: tuple[tuple[int, int], ...] = ()
    in_diff: bool = False  # the finding is that of `mpiwhy diff` against the control
    names: str = ""  # a pattern for the finding's first function


def single(name: str, description: str, cause: str, planted: Run, control: Run) -> Case:
    return Case(name, description, (planted, control), (cause,))


halo = Job("halo --work=0.6")
all_to_all = Job("all_to_all --work=0.6")
pipeline = Job("pipeline --work=1.2 --steps=20")
master_workers = Job("master_workers --work=0.6")
overlap = Job("overlap --work=0.6")
lammps = Job("lammps cells=8 steps=400")
short_lammps = Job("lammps cells=10 steps=50")
small_lammps = Job("lammps cells=3 steps=8000")
cores = len(surroundings.CPUS)
TCP = "self,tcp"


def on_two_hosts(job: Job, more_options: str = "") -> Job:
    return job.but(more_options, hosts=2, ranks_per_host=1)


threaded = Job("halo --work=2 --steps=20 --threads=2", ranks_per_host=1, threads=2)
big_blocks = on_two_hosts(all_to_all, "--bytes=250000")
big_shifts = on_two_hosts(overlap, "--bytes=60000 --steps=100")
chatty = on_two_hosts(halo, "--steps=40")
wide_halo = halo.but("--bytes=400000 --pieces=400")

SINGLE_CAUSES = [
    single("slow-init", "halo; MPI's plug-ins load slowly", "startup/mpi_init",
           halo.but(surroundings=surroundings.slow_plugins), halo),
    single("late-rank", "all-to-all; one rank starts late", "startup/late_rank",
           all_to_all.but(surroundings=surroundings.rank_1_starts_late), all_to_all),
    single("before-init", "master and workers; work before MPI_Init", "startup/before_init",
           master_workers.but("--before-init=1.2"), master_workers),
    single("slow-finalize", "overlap; clean-up inside MPI_Finalize", "shutdown",
           overlap.but("--in-finalize=1.2"), overlap),
    single("shared-core", "halo; both ranks bound to one core", "cpu_contention/shared_core",
           halo.but(surroundings=surroundings.all_on_one_cpu), halo),
    single("oversubscribed", "all-to-all; three ranks per core", "cpu_contention/oversubscribed",
           all_to_all.but(f"--work={3 * cores}", ranks_per_host=3 * cores),
           all_to_all.but(f"--work={cores}", ranks_per_host=cores)),
    single("threads", "two OpenMP threads bound to one core", "cpu_contention/threads",
           threaded, threaded.but(bound=False)),
    single("quota", "overlap; a cgroup allows two ranks one CPU", "cpu_contention/quota",
           overlap.but("--work=2", surroundings=surroundings.quota_of_one_cpu), overlap.but("--work=2")),
    single("other-process", "master and workers; another job on one core", "cpu_contention/other_process",
           master_workers.but("--work=1.6", surroundings=surroundings.another_job_on_one_cpu),
           master_workers.but("--work=1.6")),
    single("file-io", "halo; one rank writes checkpoints", "blocked/file_io", halo.but("--file-io=1"), halo),
    single("sleep", "master and workers; a worker sleeps", "blocked/sleep",
           master_workers.but("--sleep=1"), master_workers),
    single("mpi-io", "all-to-all; checkpoints through MPI-IO", "mpi_io",
           all_to_all.but("--mpi-io=1"), all_to_all),
    single("small-requests", "halo; 8 bytes at a time through MPI-IO", "mpi_io/small_requests",
           halo.but("--mpi-writes=600000"), halo),
    single("delayed-link", "halo; the link is delayed by 8 ms", "network/latency",
           chatty.but(delay_ms=8), chatty),
    single("many-round-trips", "halo of small messages; two hosts, not one", "network/latency",
           on_two_hosts(halo, "--pieces=500 --bytes=4000"), halo.but("--pieces=500 --bytes=4000")),
    single("slow-link", "all-to-all; 100 Mbit/s link", "network/bandwidth",
           big_blocks.but(rate="100mbit"), big_blocks),
    single("slow-link-overlapped", "overlap; 40 Mbit/s link, partly hidden", "network/bandwidth",
           big_shifts.but(rate="40mbit"), big_shifts),
    single("small-messages", "halo; each border in 16,000 messages", "local_communication/small_messages",
           halo.but("--bytes=64000 --pieces=16000"), halo.but("--bytes=64000")),
    single("volume", "all-to-all; 4 MB blocks", "local_communication/volume",
           all_to_all.but("--steps=500 --bytes=4000000"), all_to_all.but("--steps=500")),
    single("tcp-within-host", "halo; TCP instead of shared memory", "local_communication/tcp_within_host",
           wide_halo.but(transports=TCP), wide_halo),
    single("one-piece-pipeline", "pipeline; one piece per sweep", "serialization/pipeline",
           pipeline, pipeline.but("--pieces=100")),
    single("busy-master", "master and workers; the master works first", "serialization/pipeline",
           master_workers.but("--work=1.2 --master-first=1"), master_workers.but("--work=1.2")),
    single("taking-turns", "all-to-all; the slow rank changes each step", "serialization/moving_imbalance",
           all_to_all.but("--work=1.4 --turns=0.8"), all_to_all.but("--work=1.4")),
    single("uneven-work", "overlap; one rank has more work", "imbalance/work",
           overlap.but("--work=1.4 --skew=0.8"), overlap.but("--work=1.4")),
    single("slow-host", "**synthetic**; one of four hosts is slower", "imbalance/slow_host",
           SyntheticJob(slowdown_of_third_host=1.8), SyntheticJob()),
]

ONE_RANK_AND_TWO_HOSTS = ((1, 1), (2, 1))
counting = Job("halo --work=0.2 --updates=150")

SCALING = [
    Case("replicated-work", "halo; every rank repeats some work",
         (halo.but("--replicated=0.8"), halo), ("compute/replicated_work",), ONE_RANK_AND_TWO_HOSTS),
    Case("node-contention", "halo; a host's ranks share a cache line",
         (counting.but("--false-sharing=1"), counting), ("compute/node_contention",), ONE_RANK_AND_TWO_HOSTS),
]

uneven_halo = on_two_hosts(halo, "--work=1.2 --bytes=120000")
uneven_tasks = master_workers.but("--work=1.2")
many_steps = on_two_hosts(all_to_all, "--work=1.2 --steps=100")
crowd = all_to_all.but(f"--steps=40 --work={0.4 * 2 * cores} --bytes={200000 // cores**2}",
                       hosts=2, ranks_per_host=cores)

MIXES = [
    # With one rank on each host, more work and a slower host look alike, so no reason may be given.
    Case("link-and-imbalance", "halo; 100 Mbit/s link, uneven work",
         (uneven_halo.but("--skew=0.7", rate="100mbit"), uneven_halo.but("--skew=0.7"), uneven_halo),
         ("network/bandwidth", "imbalance")),
    Case("sleep-and-imbalance", "master and workers; the busier rank also sleeps",
         (uneven_tasks.but("--skew=0.7 --sleep=0.9"), uneven_tasks.but("--skew=0.7"), uneven_tasks),
         ("blocked/sleep", "imbalance/work")),
    Case("late-and-shared-core", "overlap; a late rank, one shared core",
         (overlap.but(surroundings=surroundings.late_and_on_one_cpu),
          overlap.but(surroundings=surroundings.all_on_one_cpu), overlap),
         ("startup/late_rank", "cpu_contention/shared_core")),
    Case("file-io-and-tcp", "halo; checkpoints, TCP within a host",
         (wide_halo.but("--file-io=1.8", transports=TCP), wide_halo.but(transports=TCP), wide_halo),
         ("blocked/file_io", "local_communication/tcp_within_host")),
    Case("delay-and-turns", "all-to-all; 8 ms delay, ranks take turns",
         (many_steps.but("--turns=0.9", delay_ms=8), many_steps.but("--turns=0.9"), many_steps),
         ("network/latency", "serialization/moving_imbalance")),
    Case("link-and-crowding", "all-to-all; 50 Mbit/s link, two ranks per core",
         (crowd.but(rate="50mbit"), crowd,
          crowd.but(f"--work={0.4 * (cores // 2 * 2)}", ranks_per_host=cores // 2)),
         ("network/bandwidth", "cpu_contention/oversubscribed")),
]

HEALTHY = [
    Case("healthy-halo", "halo", (halo.but("--work=3"),)),
    Case("healthy-pipeline", "pipeline of 100 pieces", (pipeline.but("--work=3 --pieces=100"),)),
    Case("healthy-overlap", "overlap; a 100 Mbit/s link, wholly hidden",
         (big_shifts.but("--work=4", rate="100mbit"),)),
]

LAMMPS = [
    single("lammps-slow-link", "LAMMPS; 200 Mbit/s link", "network/bandwidth",
           on_two_hosts(lammps).but(rate="200mbit"), on_two_hosts(lammps)),
    single("lammps-shared-core", "LAMMPS; both ranks bound to one core", "cpu_contention/shared_core",
           short_lammps.but(surroundings=surroundings.all_on_one_cpu), short_lammps),
    single("lammps-tcp", "LAMMPS; TCP instead of shared memory", "local_communication/tcp_within_host",
           small_lammps.but(transports=TCP), small_lammps),
]

buffers = halo.but("--buffers=50")
two_cores = Job("halo --work=2.4 --steps=20 --threads=2", ranks_per_host=1, bound=False, threads=2)
slow_topology = ("env", f"LD_PRELOAD={PROGRAMS / 'libslow_topology.so'}", "SLOW_TOPOLOGY=sleep")
liquid = Job("lammps cells=16 steps=500")
silicon = Job("espresso cells=2 points=2")

INSIDE_COMPUTING = [
    single("page-faults", "halo; both ranks get fresh memory in each step", "compute/page_faults",
           buffers.but("--fresh-buffers=2"), buffers),
    single("page-faults-on-one", "halo; one rank does", "imbalance/page_faults",
           buffers.but("--fresh-buffers=1"), buffers),
    single("small-files", "halo; thousands of small files", "compute/system_calls",
           halo.but("--small-files=40000"), halo),
    Case("child", "halo; one rank waits for a child that computes",
         (halo.but("--steps=10 --child=60000 --parents=1"), halo.but("--steps=10 --child=60000 --parents=2")),
         ("imbalance/work",), names="awk"),
    single("idle-cores", "halo; one thread on two cores", "compute/idle_cores",
           two_cores.but(threads=1), two_cores),
    Case("serial-section", "halo; work between the parallel regions",
         (two_cores.but("--work=1 --serial=2"), two_cores.but("--work=3")),
         ("compute/serial_section",), names="*assemble_alone"),
    Case("slow-launcher", "halo; mpirun is slow to learn the topology",
         (halo.but(before_launcher=slow_topology, launcher_options=("-x", "LD_PRELOAD=")), halo),
         ("startup/launcher",), in_diff=True),
    Case("lammps-lists", "LAMMPS; new neighbour lists at every step", (liquid.but("every=1"), liquid),
         ("compute/slower_code",), in_diff=True, names="*NPair*::build"),
    Case("lammps-dumps", "LAMMPS; a dump at every step", (liquid.but("dump=1"), liquid),
         ("compute/file_io",), names="*Dump*"),
    Case("espresso-blas", "Quantum ESPRESSO; a slower BLAS",
         (silicon.but(surroundings=surroundings.reference_blas), silicon),
         ("compute/reference_library",), in_diff=True, names="zgemm*"),
    Case("healthy-lammps", "LAMMPS", (liquid,)),
    Case("healthy-gromacs", "GROMACS", (Job("gromacs boxes=3 steps=500"),)),
    Case("healthy-espresso", "Quantum ESPRESSO", (silicon,)),
]


def sampled_by(sampler: str, case: Case) -> Case:
    runs = tuple(run.but(sampler=sampler) for run in case.runs if isinstance(run, Job))
    return replace(case, name=f"{case.name}.{sampler}", runs=runs)


SAMPLED = [sampled_by(sampler, case) for case in INSIDE_COMPUTING for sampler in ("perf-user", "timer")]

CASES = {case.name: case for case in SINGLE_CAUSES + SCALING + MIXES + HEALTHY + LAMMPS + SAMPLED}
