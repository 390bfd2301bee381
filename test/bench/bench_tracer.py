"""What recording costs: CPU time of the whole process, until the lines are in the file."""

import os
import statistics
import subprocess

from harness import finish, interleave, program, scratch, show
from recording import PAIRS, record

SWITCHED_OFF_PAIRS = 200_000_000


def in_thread() -> list[float]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PFWTRACE_")}
    with scratch() as directory:
        output = subprocess.check_output([program("in_thread")], cwd=directory,
                                         env={**kept, "PFWTRACE_NOTICE": "off"})
    return [float(word) for word in output.split()]


results = interleave(
    9,
    baseline=lambda: record("fprintf", PAIRS, 2 * PAIRS),
    counter=lambda: record("pfwtrace", PAIRS, 2 * PAIRS),
    buffer=lambda: record("buffer", PAIRS, 2 * PAIRS),
    varied=lambda: record("varied", PAIRS, 2 * PAIRS),
    threads=lambda: record("threads", PAIRS // 2, 2 * PAIRS),
    monotonic=lambda: record("pfwtrace", PAIRS, 2 * PAIRS, PFWTRACE_CLOCK="monotonic"),
    off=lambda: record("pfwtrace", SWITCHED_OFF_PAIRS, 0, PFWTRACE_ENABLE="0"),
)
baseline = results["baseline"].cpu
show("begin/end pair, fprintf baseline", baseline / PAIRS * 1e9, "ns")
show("begin/end pair, pfwtrace", results["counter"].cpu / PAIRS * 1e9, "ns")
show("  faster than the baseline", baseline / results["counter"].cpu, "times", at_least=6)
show("  the same with PFWTRACE_CLOCK=monotonic", baseline / results["monotonic"].cpu, "times")
show("  the same with the name in a buffer", baseline / results["buffer"].cpu, "times")
show("  the same with 300 names in one buffer, nesting and arguments",
     baseline / results["varied"].cpu, "times")
show("one call, switched off", results["off"].cpu / (2 * SWITCHED_OFF_PAIRS) * 1e9, "ns",
     at_most=2)

# Each of the two records half as many, so that the files are of one size.
one, two = results["counter"], results["threads"]
show("two threads at once, against one: elapsed time of each pair", 2 * two.wall / one.wall,
     "times", at_most=1.25)
show("  and its CPU time", two.cpu / one.cpu, "times", at_most=1.25)

bare, pair, usual_pause, worst_pause = zip(*(in_thread() for _ in range(7)))
show("two bare reads of the CPU counter", statistics.median(bare), "ns")
show("begin/end pair in the calling thread, between drains", statistics.median(pair), "ns")
show("  against the bare reads", statistics.median(p / b for p, b in zip(pair, bare)), "times",
     at_most=1.6)
show("  the usual pause for a drain", statistics.median(usual_pause) / 1e3, "us")
show("  the worst pause, of any cause", max(worst_pause) / 1e3, "us")

for label, mode, pairs in [("2 million pairs", "pfwtrace", PAIRS),
                           ("20 million pairs", "pfwtrace", 10 * PAIRS),
                           ("2 million pairs, each with a new name", "unique", PAIRS)]:
    show(f"peak memory of the process, {label}", record(mode, pairs, 2 * pairs).peak / 1e6, "MB",
         at_most=16)
finish()
