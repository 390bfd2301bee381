"""Merging 8 rank files, against json-c merely parsing their lines; and a report, against merging.
Wall time, warm page cache."""

import os
import subprocess
from pathlib import Path

from harness import JOBS, PFWTRACE, finish, interleave, measure, program, scratch, show


def compare(label, size, rounds):
    with scratch() as directory:
        subprocess.run([program("generate"), "8", str(size)], cwd=directory, check=True)
        os.sync()  # or else writing the input back would compete with the contenders
        files = sorted(Path(directory).glob(".trace-*"))
        megabytes = sum(file.stat().st_size for file in files) / 1e6

        def writing(*command):
            def contender():
                sample = measure(command, directory)
                (Path(directory) / "result").unlink()
                return sample
            return contender

        results = interleave(
            rounds,
            merge=writing(PFWTRACE, "merge", "--strict", "--temp-dir", ".", "-o", "result"),
            report=writing(PFWTRACE, "report", "--strict", "--temp-dir", ".", "--html", "result"),
            cat=writing("sh", "-c", 'cat "$@" >result', "-", *files),
            parse=lambda: measure([program("parse_only"), *files], directory))

    merge, report = results["merge"], results["report"]
    show(f"{label}: json-c, parsing only", megabytes / results["parse"].wall, "MB/s")
    show(f"{label}: cat to a file", megabytes / results["cat"].wall, "MB/s")
    show(f"{label}: pfwtrace merge", megabytes / merge.wall, "MB/s")
    show("  faster than json-c", results["parse"].wall / merge.wall, "times", at_least=10)
    show("  peak memory, of all its processes", JOBS * merge.peak / 1e6, "MB", at_most=128)
    show(f"{label}: pfwtrace report --html, against merge", report.wall / merge.wall, "times",
         at_most=2)
    show("  peak memory, of all its processes", JOBS * report.peak / 1e6, "MB", at_most=256)


compare("200 MB", 200_000_000, rounds=7)
compare("2 GB", 2_000_000_000, rounds=3)
finish()
