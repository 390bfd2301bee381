"""Merging and reporting with --mpi, on 16,384 ranks, against one process with one thread."""

import os
import subprocess
from pathlib import Path

from harness import (MPI_ON_LOOPBACK, PFWTRACE, finish, interleave, measure, program, scratch, show)

RANKS = 16384
SIZE = RANKS * 125_000
COMMANDS = {"merge": ["merge", "-o", "result"], "report": ["report", "--html", "result"]}
CROWDED = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1"}

# A shell's count of the bytes read includes those of the children that it has waited for.
ACCOUNTING = '{ "$@" | tail -n 1; grep rchar /proc/$$/io; } >account-$OMPI_COMM_WORLD_RANK'


def timed(directory, *command, **settings):
    sample = measure([*command, "--strict", "--temp-dir", "."], directory, **MPI_ON_LOOPBACK,
                     **settings)
    (Path(directory) / "result").unlink()
    return sample


def most_of_any_process(directory, size, words):
    """The bytes read, from the input and from temporary files, and the peak memory."""
    timed(directory, "mpirun", "-n", size, "sh", "-c", ACCOUNTING, "-", program("measure"),
          PFWTRACE, *words, "--mpi", **CROWDED)
    accounts = [(Path(directory) / f"account-{rank}").read_text().split() for rank in range(size)]
    return max(int(a[-1]) for a in accounts), max(int(a[2]) for a in accounts)


with scratch() as run:
    subprocess.run([program("generate"), str(RANKS), str(SIZE)], cwd=run, check=True)
    os.sync()
    megabytes = sum(file.stat().st_size for file in Path(run).glob(".trace-*")) / 1e6
    show("16,384 ranks", megabytes, "MB")

    for name, words in COMMANDS.items():
        times = interleave(
            3, one=lambda: timed(run, PFWTRACE, *words, "--jobs", 1),
            two=lambda: timed(run, "mpirun", "-n", 2, PFWTRACE, *words, "--mpi"))
        show(f"{name}: one process", megabytes / times["one"].wall, "MB/s")
        show(f"{name}: 2 processes, with the start of MPI", times["one"].wall / times["two"].wall,
             "times", at_least=1.5)

        read_alone, _ = most_of_any_process(run, 1, words)
        show(f"{name}: 1 process reads", read_alone / 1e6, "MB")
        for size in 2, 4, 8:
            read, peak = most_of_any_process(run, size, words)
            show(f"  the most that one of {size} reads, against 1/{size} of that",
                 read * size / read_alone, "times", at_most=1.25)
            show("    its peak memory", peak / 1e6, "MB", at_most=256)
finish()
