"""Merging and reporting with --mpi, on 16,384 ranks, against one process with one thread."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import MPI_ON_LOOPBACK, PFWTRACE, finish, interleave, measure, program, scratch, show

RANKS = 16384
SIZE = RANKS * 125_000
COMMANDS = {"merge": ["merge", "-o", "result"], "report": ["report"]}
CROWDED = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1"}
WATCHING = ('rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; '
            'strace -f --seccomp-bpf -y -s 0 -e trace=read,pread64 -o reads-$rank "$@" >peak-$rank')


def timed(directory, *command, **settings):
    sample = measure([*command, "--strict", "--temp-dir", "."], directory, **MPI_ON_LOOPBACK,
                     **settings)
    (directory / "result").unlink(missing_ok=True)
    return sample


def account_of(directory, rank):
    """The bytes that a process read of the trace and of temporary files, and its peak memory."""
    log = (directory / f"reads-{rank}").read_text()
    return (*(sum(map(int, re.findall(rf"{name}.* = (\d+)$", log, re.MULTILINE)))
              for name in (r"/\.trace-\d", r"/pfwtrace-\w{6}\b")),
            int((directory / f"peak-{rank}").read_text().split()[-1]))


def show_shares(directory, words, trace_bytes):
    for size in 2, 4, 8:
        timed(directory, "mpirun", "-n", size, "sh", "-c", WATCHING, "-", program("measure"),
              PFWTRACE, *words, "--mpi", **CROWDED)
        trace, temporary, peak = zip(*(account_of(directory, rank) for rank in range(size)))
        assert sum(trace) >= trace_bytes

        show(f"  of {size}, the most that one reads of the trace, against 1/{size}",
             max(trace) * size / trace_bytes, "times", at_most=1.25)
        show("    and of temporary files", max(temporary) / 1e6, "MB")
        show("    peak memory", max(peak) / 1e6, "MB", at_most=256)


with scratch() as name:
    run = Path(name)
    subprocess.run([program("generate"), str(RANKS), str(SIZE)], cwd=run, check=True)
    os.sync()
    size_bytes = sum(file.stat().st_size for file in run.glob(".trace-*"))
    show("16,384 ranks", size_bytes / 1e6, "MB")

    for label, command in COMMANDS.items():
        times = interleave(
            5, one=lambda: timed(run, PFWTRACE, *command, "--jobs", 1),
            two=lambda: timed(run, "mpirun", "-n", 2, PFWTRACE, *command, "--mpi"))
        show(f"{label}: one process", size_bytes / 1e6 / times["one"].wall, "MB/s")
        show(f"{label}: 2 processes, with the start of MPI", times["one"].wall / times["two"].wall,
             "times", at_least=1.5)
        if shutil.which("strace"):
            show_shares(run, command, size_bytes)
        else:
            print("  what each process reads: skipped, for want of strace")
finish()
