"""Wall time of Debian's LAMMPS and HPC Challenge on 2 ranks, mpirun included, beside EZTrace."""

import re
import shutil
import sys
from functools import partial
from pathlib import Path

from harness import (MPI_ON_LOOPBACK, PFWTRACE, SKIPPED, Sample, finish, interleave, measure,
                     scratch, show)
from recording import bytes_in

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")

TRACERS: dict[str, list[object]] = {"untraced": [], "pfwtrace": [PFWTRACE, "run"]}
if shutil.which("eztrace"):
    TRACERS["EZTrace"] = ["eztrace", "-t", "openmpi"]
else:
    print("skipped: EZTrace's rows need the package eztrace")


def run(tracer: list[object], command: list[object], inputs: dict[str, str]) -> Sample:
    with scratch() as directory:
        for name, text in inputs.items():
            Path(directory, name).write_text(text)
        sample = measure(["mpirun", "-n", 2, *tracer, *command], directory, **MPI_ON_LOOPBACK)
        assert (bytes_in(directory) > 200_000) == bool(tracer), f"{tracer} left the wrong files"
        return sample


def compare(label: str, command: list[object], inputs: dict[str, str], rounds: int,
            at_most: float) -> None:
    results = interleave(rounds, **{name: partial(run, tracer, command, inputs)
                                    for name, tracer in TRACERS.items()})
    untraced = results.pop("untraced").wall
    show(f"{label}, untraced", untraced, "s")
    for name, sample in results.items():
        show(f"  under {name}", sample.wall / untraced, "times",
             at_most=at_most if name == "pfwtrace" else None)


if MELT.exists():
    compare("LAMMPS melt, 4,000 atoms", ["lmp", "-in", MELT], {}, 31, 1.02)
else:
    print("skipped: LAMMPS needs the packages lammps and lammps-examples")
if HPCC_INPUT.exists():
    one_by_two = re.sub(r"^2( +Ps)", r"1\1", HPCC_INPUT.read_text(), flags=re.M)
    compare("hpcc, N=1000", ["hpcc"], {"hpccinf.txt": one_by_two}, 11, 1.25)
else:
    print("skipped: HPC Challenge needs the package hpcc")
if not MELT.exists() and not HPCC_INPUT.exists():
    sys.exit(SKIPPED)
finish()
