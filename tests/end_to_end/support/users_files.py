"""Made-up logs, and the ways in which files reach us."""

import re

from product import ROOT

CASES = ROOT / "examples" / "cases"
SIZES = [2**power for power in range(23)]


def microseconds(size, latency=1.5, megabytes_per_second=10000):
    return latency + size / megabytes_per_second


def imb(name="PingPong", messages=1, megabyte=1e6, processes=2, **network):
    lines = [f"# Benchmarking {name}", f"# #processes = {processes}", "#-----------",
             "   #bytes #repetitions  t[usec]  Mbytes/sec"]
    for size in [0] + SIZES:
        time = microseconds(size, **network)
        lines.append(f"{size:9} {1000:12} {time:8.2f} {messages * size / time * 1e6 / megabyte:11.2f}")
    return "\n".join(lines) + "\n"


def osu(title="Bandwidth", column="Bandwidth (MB/s)", **network):
    lines = [f"# OSU MPI {title} Test v7.4", "# Datatype: MPI_CHAR.", f"# Size      {column}"]
    for size in SIZES:
        time = microseconds(size, **network)
        lines.append(f"{size:<10} {size / time if 'MB/s' in column else time:12.2f}")
    return "\n".join(lines) + "\n"


def mbw_mr(pairs, version, rate=11000.0):
    lines = [f"# OSU MPI Multiple Bandwidth / Message Rate Test v{version}",
             f"# [ pairs: {pairs} ] [ window size: 64 ]", "# Size      MB/s     Messages/s"]
    for size in SIZES:
        product = (pairs * size + 2**31) % 2**32 - 2**31 if version < "4" else pairs * size
        printed = rate * product / (pairs * size)
        lines.append(f"{size:<10} {printed:12.2f} {printed * 1e6 / size:16.2f}")
    return "\n".join(lines) + "\n"


def namd(cpus=64, step=0.1, startup=5.0, steps=1000, hosts=2, unit="days/ns"):
    lines = ["Info: NAMD 2.14 for Linux-x86_64-MPI",
             f"Info: Running on {cpus} processors, {cpus} nodes, {hosts} physical nodes.",
             "Info: TIMESTEP               2", "Info: 92224 ATOMS",
             f"Info: Finished startup at {startup} s, 300 MB of memory in use"]
    for seconds in [2 * step, 1.5 * step, step, step, step]:
        speed = seconds / 0.1728 if unit == "days/ns" else 0.1728 / seconds
        lines.append(f"Info: Benchmark time: {cpus} CPUs {seconds:g} s/step {speed:g} {unit} 300 MB memory")
    for done in (steps // 2, steps):
        lines.append(f"TIMING: {done}  CPU: {done * step:g}, {step}/step  Wall: {done * step:g}, "
                     f"{step}/step, 0 hours remaining, 300 MB of memory in use.")
    lines.append(f"WallClock: {startup + steps * step:f}  CPUTime: 1.0  Memory: 300 MB")
    return "\n".join(lines) + "\n"


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


def in_cells(separator, decimal_mark="."):
    def change(line):
        is_row = re.fullmatch(r"[-\d. ]+", line)
        return separator.join(line.replace(".", decimal_mark).split()) + separator if is_row else line
    return each_line(change)


SAVED = {
    "as it is": str.encode,
    "by Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "by PowerShell": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n").encode("utf-16"),
    "by an old Mac": lambda text: text.replace("\n", "\r").encode(),
    "from a web page": lambda text: text.replace(" ", "\u00a0").encode(),
    "in a code fence": lambda text: f"My results:\n```\n{text}\n```\nAny idea?".encode(),
}

PASTED = SAVED | {
    "quoted in mail": each_line(lambda line: f"> > {line}\n>"),
    "by srun --label": each_line(lambda line: f"  0: {line}"),
    "by mpirun --tag-output": each_line(lambda line: f"[1,0]<stdout>:{line}"),
    "with time stamps": each_line(lambda line: f"2024-03-01 12:00:07 {line}"),
    "in colour": each_line(lambda line: f"\x1b[32m{line}\x1b[0m"),
    "among warnings": each_line(lambda line: f"{line}\n[node7:4242] 3 more processes have sent help message"),
    "rendered as Markdown": each_line(lambda line: " ".join(line.replace("#", "").split())),
    "as a Markdown table": each_line(lambda line: "| " + " | ".join(line.split()) + " |"),
    "as CSV": in_cells(","),
    "as German CSV": in_cells(";", ","),
}


def write(folder, content, name="input.txt"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
