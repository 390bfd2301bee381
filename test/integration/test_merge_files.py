"""Which files merge takes, and how it writes or fails."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import PFWTRACE, drive, line, merge, run, start, write_rank

HOUR_US = 3_600_000_000


def write_run(size, name, start_us=0, ranks=None, directory="."):
    for rank in ranks or range(size):
        write_rank(rank, size, line(name, "X", start_us, pid=rank, dur=10), directory=directory)


def write_large_run():
    write_rank(0, 1, *(line("a", "X", ts, dur=1) for ts in range(20000)))


def ranks_and_names(merged):
    return sorted((span["pid"], span["name"]) for span in merged.spans)


def fails(*words, **options):
    before = sorted(Path().iterdir())
    done = run(PFWTRACE, "merge", *words, status=1, **options)
    assert sorted(Path().iterdir()) == before
    return done.stderr


def test_directories_and_files_are_pooled_and_none_counts_twice():
    write_run(2, "a", ranks=[0], directory="node 1")
    write_run(2, "a", ranks=[1], directory="node2")
    merged = merge("--strict", "node 1/", "node2/.trace-1-of-2.pfw", "./node2")
    assert ranks_and_names(merged) == [(0, "a"), (1, "a")]


def test_a_renamed_file_keeps_its_rank():
    drive("pairs 1", PFWTRACE_RANK=3, PFWTRACE_SIZE=4)
    Path(".trace-3-of-4.pfw").rename("copy.txt")
    assert ranks_and_names(merge("copy.txt")) == [(3, "pair")]


def test_missing_ranks_are_named():
    write_run(2_000_000_000, "a", ranks=[0, 2, 6])
    merged = merge()
    assert "ranks 1,3-5,7-1999999999" in merged.stderr
    assert merged.metadata["missing_ranks"] == "1,3-5,7-1999999999"


def test_a_rank_that_did_not_end_is_named():
    drive("instant a flush kill", status=-signal.SIGKILL)
    assert "rank 0 did not end cleanly" in merge().stderr


def test_leftovers_of_another_size_are_passed_over():
    write_run(2, "new", start_us=5)
    write_run(4, "old")
    merged = merge()
    assert ranks_and_names(merged) == [(0, "new"), (1, "new")]
    assert "run 2 (passed over)" in merged.stderr and "-of-4.pfw" in merged.stderr
    assert len(merge("--strict", "--run", "2").named("old")) == 4
    assert len(merge("--strict", "--run", "all").spans) == 6


def test_a_leftover_rank_is_told_by_its_time():
    write_run(2, "old")
    write_run(2, "new", start_us=HOUR_US, ranks=[0])
    merged = merge()
    assert ranks_and_names(merged) == [(0, "new")] and "no trace from rank 1" in merged.stderr


def test_a_leftover_rank_is_told_by_its_run_id():
    for run_id, rank in ("first", 0), ("first", 1), ("second", 0):
        drive(f"begin {run_id} c end NULL", PFWTRACE_RANK=rank, PFWTRACE_SIZE=2,
              PFWTRACE_RUN_ID=run_id)
    assert ranks_and_names(merge()) == [(0, "second")]
    assert ranks_and_names(merge("--run", "first")) == [(1, "first")]
    assert 'no run "third"' in fails("--run", "third")


def test_short_ranks_that_do_not_overlap_are_one_run_and_it_says_so():
    write_run(2, "a", ranks=[0])
    write_run(2, "a", start_us=500, ranks=[1])
    merged = merge("--strict")
    assert len(merged.spans) == 2 and "taken as one run" in merged.stderr


def test_named_files_of_two_runs_are_all_taken_with_a_warning():
    write_run(1, "old")
    write_run(2, "new", ranks=[1])
    merged = merge(".trace-0-of-1.pfw", ".trace-1-of-2.pfw")
    assert len(merged.spans) == 2 and "2 different runs" in merged.stderr


def test_no_input_is_a_failure():
    assert "no trace files" in fails()
    assert "cannot read absent: No such file" in fails("absent")
    assert "hidden" in fails("*.pfw")
    write_rank(0, 1)
    assert "no trace events" in fails()


def test_a_later_format_is_refused():
    drive("instant a")
    path = Path(".trace-0-of-1.pfw")
    path.write_text(path.read_text().replace('"format":1', '"format":99'))
    assert "format version 99" in fails()


def test_strict_writes_nothing_after_a_warning():
    write_rank(0, 1, line("a", "X", 0, dur=1), "garbage")
    assert "--strict" in fails("--strict")


@pytest.mark.parametrize("output, complaint", [
    ("absent/out.json", "No such file"), (".", "Is a directory"), ("/dev/full", "No space left"),
    (".trace-0-of-1.pfw", "one of the input files"),
])
def test_an_output_that_cannot_be_written(output, complaint):
    write_run(1, "a")
    assert complaint in fails("-o", output)


def test_a_failed_write_keeps_the_earlier_output():
    write_rank(0, 1, *(line("a", "X", ts, dur=1) for ts in range(1000)))
    Path("trace.json").write_text("earlier")
    stderr = fails(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "cannot write trace.json: File too large" in stderr
    assert Path("trace.json").read_text() == "earlier"


def test_a_bad_temporary_directory_is_named():
    write_large_run()
    assert "temporary file in absent" in fails("--temp-dir", "absent")


def test_a_signal_leaves_no_partial_file():
    # Its warnings fill a pipe that nobody reads, which holds merge in the middle of its work.
    for rank in range(200):
        write_rank(rank, 200, line("a", "X", 0, dur=1), *["garbage"] * 20)
    before = set(Path().iterdir())
    with start(PFWTRACE, "merge") as process:
        while set(Path().iterdir()) == before and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        process.communicate()
    assert process.returncode == -signal.SIGTERM and set(Path().iterdir()) == before


def test_output_goes_through_a_link_with_the_usual_mode():
    write_run(1, "a")
    merge(preexec_fn=lambda: os.umask(0o027))
    assert Path("trace.json").stat().st_mode & 0o777 == 0o640
    Path("trace.json").rename("real.json")
    Path("real.json").write_text("")
    Path("trace.json").symlink_to("real.json")
    assert len(merge().spans) == 1 and Path("trace.json").is_symlink()


def test_progress_shows_on_a_terminal_only():
    write_large_run()
    assert "%" not in merge().stderr
    ours, theirs = pty.openpty()
    subprocess.run([PFWTRACE, "merge"], stderr=theirs, check=True)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "reading" in shown and "writing" in shown and "\r\x1b[Kpfwtrace: merged" in shown


def test_a_path_in_a_message_cannot_control_the_terminal():
    assert "\\x1b[31m" in fails("\x1b[31m")


def test_a_rerun_of_fewer_ranks_under_the_same_id_is_another_run():
    for name, rank, ranks in ("old", 0, "all"), ("old", 1, "all"), ("new", 0, "0"):
        drive(f"begin {name} c end NULL", PFWTRACE_RANK=rank, PFWTRACE_SIZE=2,
              PFWTRACE_RUN_ID="fixed", PFWTRACE_RANKS=ranks)
    assert ranks_and_names(merge()) == [(0, "new")]


def test_output_follows_a_dangling_link_and_appends_to_a_redirection():
    write_run(1, "a")
    Path("trace.json").symlink_to("real.json")
    assert len(merge().spans) == 1 and Path("trace.json").is_symlink()
    run("bash", "-c", 'echo before >log; "$0" merge -o /dev/stdout >>log', PFWTRACE)
    assert Path("log").read_text() == "before\n" + Path("real.json").read_text()
