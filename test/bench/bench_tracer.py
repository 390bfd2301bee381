"""What recording costs: CPU time of the whole process, until the lines are in the file."""

from pathlib import Path

from harness import finish, interleave, measure, program, scratch, show

PAIRS = 2_000_000
SWITCHED_OFF_PAIRS = 200_000_000


def record(mode, pairs, lines, **settings):
    with scratch() as directory:
        sample = measure([program("pairs"), mode, pairs], directory, **settings)
        written = 0
        for path in Path(directory).glob("*.pfw"):
            with path.open("rb") as file:
                written += sum(b'"cat":"solver"' in line for line in file)
        assert written == lines, f"{mode} wrote {written} events, not {lines}"
        return sample


results = interleave(
    9,
    baseline=lambda: record("fprintf", PAIRS, 2 * PAIRS),
    counter=lambda: record("pfwtrace", PAIRS, 2 * PAIRS),
    monotonic=lambda: record("pfwtrace", PAIRS, 2 * PAIRS, PFWTRACE_CLOCK="monotonic"),
    off=lambda: record("pfwtrace", SWITCHED_OFF_PAIRS, 0, PFWTRACE_ENABLE="0"),
)
baseline = results["baseline"].cpu
show("begin/end pair, fprintf baseline", baseline / PAIRS * 1e9, "ns")
show("begin/end pair, pfwtrace", results["counter"].cpu / PAIRS * 1e9, "ns")
show("  faster than the baseline", baseline / results["counter"].cpu, "times", at_least=4)
show("  the same with PFWTRACE_CLOCK=monotonic", baseline / results["monotonic"].cpu, "times")
show("one call, switched off", results["off"].cpu / (2 * SWITCHED_OFF_PAIRS) * 1e9, "ns",
     at_most=2)

for label, mode, pairs in [("2 million pairs", "pfwtrace", PAIRS),
                           ("20 million pairs", "pfwtrace", 10 * PAIRS),
                           ("2 million pairs, each with a new name", "unique", PAIRS)]:
    show(f"peak memory of the process, {label}", record(mode, pairs, 2 * pairs).peak / 1e6, "MB",
         at_most=16)
finish()
