"""Merging 8 rank files, against json-c merely parsing their lines. Wall time, warm page cache."""

import os
import subprocess
from pathlib import Path

from harness import PFWTRACE, finish, interleave, measure, program, scratch, show


def compare(label, size, rounds):
    with scratch() as directory:
        subprocess.run([program("generate"), "8", str(size)], cwd=directory, check=True)
        os.sync()  # or else writing the input back would compete with the contenders
        files = sorted(Path(directory).glob(".trace-*"))
        megabytes = sum(file.stat().st_size for file in files) / 1e6

        def merge():
            sample = measure([PFWTRACE, "merge", "--strict", "--temp-dir", "."], directory)
            (Path(directory) / "trace.json").unlink()
            return sample

        results = interleave(rounds, merge=merge,
                             parse=lambda: measure([program("parse_only"), *files], directory))

    show(f"{label}: json-c, parsing only", megabytes / results["parse"].wall, "MB/s")
    show(f"{label}: pfwtrace merge", megabytes / results["merge"].wall, "MB/s")
    show("  faster than json-c", results["parse"].wall / results["merge"].wall, "times", at_least=5)
    show("  peak memory", results["merge"].peak / 1e6, "MB", at_most=128)


compare("200 MB", 200_000_000, rounds=7)
compare("2 GB", 2_000_000_000, rounds=3)
finish()
