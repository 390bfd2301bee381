"""PFWTRACE_COMPRESS."""

import gzip
import signal
from pathlib import Path

import pytest
from support import (PFWTRACE, drive, eventually, merge, mpirun, needs_mpi, program, run, start,
                     status, trace_files)

MAIN = Path(".trace-0-of-1.pfw.gz")
ON = {"PFWTRACE_COMPRESS": "on"}


def test_any_gzip_reads_it_and_a_rerun_replaces_it():
    for _ in range(2):
        drive("pairs 50000", **ON)
    text = gzip.decompress(MAIN.read_bytes())
    assert trace_files() == [MAIN.name] and text.count(b'"pair"') == 100000
    assert MAIN.stat().st_size < len(text) / 5 and merge("--strict").counts["spans"] == 50000


@pytest.mark.parametrize("death, journal", [("kill", "auto"), ("term", "off")])
def test_it_is_as_safe_as_a_plain_file(death, journal):
    drive(f"begin open c pairs 20000 {death}", status=-signal.Signals[f"SIG{death.upper()}"],
          PFWTRACE_JOURNAL=journal, **ON)
    drive("instant rerun", **ON)
    for _ in range(2):
        assert merge("--run", "2").counts["spans"] == 20001
        assert status("--run", "2")["ranks"][0]["open"] == ["open"]
        run(PFWTRACE, "recover", "--strict")
    assert all(gzip.decompress(Path(name).read_bytes()) for name in trace_files())


def test_a_live_file():
    with start(program("driver"), *"pairs 50000 begin a c wait_for_input".split(), **ON) as process:
        eventually(lambda: MAIN.exists() and MAIN.stat().st_size > 9999 and
                   status()["ranks"][0]["open"] == ["a"])
        merged = merge()
        process.communicate("go")
    assert merged.counts["spans"] == 50001 and merged.counts["damaged_files"] == 0


@needs_mpi
def test_events_move_to_the_rank_that_mpi_gives():
    script = "setenv RANK 4 setenv WORLD_SIZE 5 pairs 20000 mpi_init mpi_finalize"
    mpirun(2, program("driver_mpi"), *script.split(), **ON)
    assert [span["pid"] for span in merge("--strict").named("pair")].count(1) == 20000
