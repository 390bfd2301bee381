"""Learning the rank, under the real launcher."""

import pytest
from support import (BUILD, events, header, merge, mpirun, needs_mpi, outline, program, run,
                     trace_files, warnings)

pytestmark = needs_mpi

RANK_FILES = [".trace-0-of-2.pfw", ".trace-1-of-2.pfw"]

# Leaves the tracer's first call with no launcher to go by. MPI itself needs PMI_RANK back.
HIDE_LAUNCHER = "unsetenv OMPI_COMM_WORLD_SIZE setenv PMI_SIZE hidden now setenv PMI_SIZE 2"
WRONG_LAUNCHER = "setenv RANK 4 setenv WORLD_SIZE 5"


def drive_mpi(script, **options):
    return mpirun(2, program("driver_mpi"), *script.split(), **options)


@pytest.mark.parametrize("init", ["mpi_init", "mpi_init_thread"])
@pytest.mark.parametrize("guess", ["", HIDE_LAUNCHER, WRONG_LAUNCHER],
                         ids=["launcher", "no launcher", "wrong launcher"])
def test_events_before_init_and_after_finalize_land_in_the_ranks_file(init, guess):
    done = drive_mpi(f'{guess} begin all,"pid":9 c pairs 20000 {init} instant in mpi_finalize '
                     "end NULL")
    assert done.stderr == "" and trace_files() == RANK_FILES
    for rank, name in enumerate(RANK_FILES):
        assert outline(name).split() == [
            'B:all,"pid":9', *["B:pair", "E:pair"] * 20000, "i:in", 'E:all,"pid":9']
        assert {e["pid"] for e in events(name)} == {rank} == {header(name)["rank"]}


@pytest.mark.parametrize("name", ["driver", "driver_mpi"])
def test_a_program_that_never_starts_mpi_gets_a_file_a_rank(name):
    mpirun(2, program(name), "instant", "a")
    assert trace_files() == RANK_FILES


@pytest.mark.parametrize("script", ["instant a", "instant a mpi_init mpi_finalize"])
def test_without_a_launcher_it_is_rank_0_of_1(script):
    run(program("driver_mpi"), *script.split(), LSAN_OPTIONS="detect_leaks=0")
    assert trace_files() == [".trace-0-of-1.pfw"] and outline() == "i:a"


@pytest.mark.parametrize("guess", ["", HIDE_LAUNCHER], ids=["launcher", "no launcher"])
def test_the_ranks_setting_goes_by_the_real_rank(guess):
    drive_mpi(f"{guess} instant early mpi_init instant late mpi_finalize", PFWTRACE_RANKS=1)
    assert trace_files() == RANK_FILES[1:] and outline(RANK_FILES[1]) == "i:early i:late"


def test_a_bad_setting_is_warned_of_once_for_the_job():
    assert len(warnings(drive_mpi("mpi_init mpi_finalize", PFWTRACE_CLOCK="sundial"))) == 1


def test_the_newest_run_is_merged():
    mpirun(4, program("driver_mpi"), *"mpi_init instant old mpi_finalize".split())
    drive_mpi("mpi_init instant new mpi_finalize")
    merged = merge()
    assert len(merged.named("new")) == 2 and merged.named("old") == []
    assert "passed over" in merged.stderr and merged.counts["files_passed_over"] == 4


def test_the_example_gives_the_same_answer_traced_or_not():
    plain = mpirun(4, BUILD / "examples/stencil", PFWTRACE_ENABLE=0)
    assert trace_files() == []
    traced = mpirun(4, BUILD / "examples/stencil")
    assert (traced.stdout, traced.stderr) == (plain.stdout, plain.stderr)
    assert len(merge("--strict").named("relax")) == 4 * 16
