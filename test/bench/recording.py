"""What the tracer's benchmarks share."""

import subprocess
from pathlib import Path

from harness import Sample, measure, program, scratch

PAIRS = 2_000_000


def count_lines(directory: str, text: str) -> int:
    return sum(int(subprocess.run(["grep", "-c", "-F", text, path], capture_output=True).stdout)
               for path in Path(directory).glob("*.pfw"))


def bytes_in(directory: str) -> int:
    return sum(path.stat().st_size for path in Path(directory).rglob("*") if path.is_file())


def record(mode: str, pairs: int, lines: int, **settings: str) -> Sample:
    """Runs pairs.c, and checks that it wrote so many lines."""
    with scratch() as directory:
        sample = measure([program("pairs"), mode, pairs], directory, **settings)
        written = count_lines(directory, '"cat":"solver"')
        assert written == lines, f"{mode} wrote {written} events, not {lines}"
        return sample
