"""Runs contenders in interleaved rounds and prints their figures against a target."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
PFWTRACE = BUILD / "bin" / "pfwtrace"

SKIPPED = 77
JOBS = min(len(os.sched_getaffinity(0)), 4)  # of a merge; a measured peak is that of the largest
MPI_ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}

Sample = namedtuple("Sample", "wall cpu peak")
missed = []


def program(name):
    return BUILD / "test" / "bench" / name


def scratch():
    """A directory on the build's file system, since /tmp may be memory."""
    return tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD)


def measure(command, cwd, **settings):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PFWTRACE_")}
    # Meson sets this for tests, and it slows every malloc and free.
    environment.pop("MALLOC_PERTURB_", None)
    done = subprocess.run([program("measure"), *map(str, command)], cwd=cwd, text=True,
                          env={**environment, "PFWTRACE_NOTICE": "off", **settings},
                          capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Sample(*map(float, done.stdout.splitlines()[-1].split()))


def interleave(rounds, **contenders):
    """Each contender is a function that returns a Sample. Gives the median of each figure,
    except the peak memory, where it gives the worst."""
    samples = {name: [] for name in contenders}
    chance = random.Random(1)
    for _ in range(rounds):
        # What ran before matters: a virtual machine gives up memory that lies free for a while.
        for name in chance.sample(list(contenders), len(contenders)):
            samples[name].append(contenders[name]())
    return {name: Sample(statistics.median(s.wall for s in taken),
                         statistics.median(s.cpu for s in taken),
                         max(s.peak for s in taken))
            for name, taken in samples.items()}


def show(label, value, unit, at_least=None, at_most=None):
    verdict = ""
    if at_least is not None or at_most is not None:
        met = value >= at_least if at_most is None else value <= at_most
        goal = f"at least {at_least}" if at_most is None else f"at most {at_most}"
        verdict = f"{'met' if met else 'MISSED'}: {goal}"
        if not met:
            missed.append(label)
    print(f"{label:<66}{value:>9.2f} {unit:<6}{verdict}", flush=True)


def finish():
    sys.exit(f"missed: {'; '.join(missed)}" if missed else 0)
