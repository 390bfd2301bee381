"""How merging grows with the ranks and with the events, with few file descriptors."""

import os
import subprocess

from harness import JOBS, PFWTRACE, finish, interleave, measure, program, scratch, show

RANK_BYTES = 20_000


def merging(directory, ranks, size):
    subprocess.run([program("generate"), str(ranks), str(size)], cwd=directory, check=True)

    def merge():
        sample = measure(["prlimit", "--nofile=64", PFWTRACE, "merge", "--strict",
                          "--temp-dir", "."], directory)
        os.unlink(f"{directory}/trace.json")
        return sample

    return merge


with scratch() as few, scratch() as many, scratch() as small, scratch() as large:
    contenders = {"few": merging(few, 1638, 1638 * RANK_BYTES),
                  "many": merging(many, 16384, 16384 * RANK_BYTES),
                  "small": merging(small, 8, 80_000_000),
                  "large": merging(large, 8, 800_000_000)}
    os.sync()
    results = interleave(5, **contenders)

show("16,384 rank files under ulimit -n 64", results["many"].wall, "s")
show("  against a tenth of the ranks", results["many"].wall / results["few"].wall, "times",
     at_most=12)
show("  peak memory, of all its processes", JOBS * results["many"].peak / 1e6, "MB", at_most=256)
show("800 MB against a tenth of the events", results["large"].wall / results["small"].wall, "times",
     at_most=12)
finish()
