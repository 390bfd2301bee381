"""Where a rank file goes, and what becomes of one that is there already."""

import errno
import resource
import signal
import tempfile
from pathlib import Path

import pytest
from support import (drive, journals, merge, only_warning, outline, program, start, trace_files,
                     warnings, write_rank)

MAIN = ".trace-0-of-1.pfw"


def other_file(directory="."):
    (name,) = set(trace_files(directory)) - {MAIN}
    return name


def test_changing_directory_does_not_move_the_trace():
    Path("elsewhere").mkdir()
    drive("chdir elsewhere instant a chdir / instant b", PFWTRACE_DIR="logs/deep")
    assert outline(f"logs/deep/{MAIN}") == "i:a i:b"


def test_logdir_before_any_event_leaves_nothing_behind():
    assert drive("logdir a/b chdir / instant x").stdout == "0\n"
    assert outline(f"a/b/{MAIN}") == "i:x" and trace_files() == []


@pytest.mark.parametrize("parent", [".", "/dev/shm"], ids=["rename", "another file system"])
def test_logdir_takes_the_earlier_events_along(parent):
    with tempfile.TemporaryDirectory(dir=parent) as target:
        done = drive(f"begin a c pairs 20000 logdir {target} logdir {target}/. pairs 5 end a")
        assert (done.stdout, done.stderr) == ("0\n0\n", "")
        assert trace_files(target) == [MAIN] and trace_files() == []
        assert journals(target) == journals() == []
        assert outline(f"{target}/{MAIN}").split() == ["B:a", *["B:pair", "E:pair"] * 20005, "E:a"]


@pytest.mark.parametrize("before", ["", "instant a"])
@pytest.mark.parametrize("target, error", [("file/x", errno.ENOTDIR), ("NULL", errno.EINVAL),
                                           ("x" * 5000, errno.ENAMETOOLONG)],
                         ids=["not a directory", "NULL", "too long"])
def test_a_bad_logdir_changes_nothing(before, target, error):
    Path("file").touch()
    done = drive(f"{before} logdir {target} instant b")
    assert done.stdout == f"{-error}\n" and "the trace stays in" in only_warning(done)
    assert outline() == ("i:a i:b" if before else "i:b")


def test_an_unwritable_directory_gets_one_warning():
    done = drive("pairs 50000 flush print finished", PFWTRACE_DIR="/proc/version/logs")
    assert "cannot write a trace in /proc/version/logs: Not a directory" in only_warning(done)
    assert done.stdout == f"{-errno.ENOTDIR}\nfinished\n"


def test_a_good_logdir_rescues_events_from_an_unwritable_one():
    drive("instant a flush logdir good instant b", PFWTRACE_DIR="/proc/version/logs")
    assert outline(f"good/{MAIN}") == "i:a i:b"


def test_a_file_size_limit_costs_events_and_not_the_program():
    done = drive("pairs 50000", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE,
                                                                      (1 << 20, 1 << 20)))
    kept = len(outline().split())
    assert kept > 0 and "File too large" in warnings(done)[0]
    assert f"{100000 - kept} events were dropped" in warnings(done)[1]


def test_a_rerun_replaces_a_run_that_ended():
    drive("instant old")
    drive("instant new")
    assert trace_files() == [MAIN] and outline() == "i:new"


def test_a_rerun_keeps_a_run_that_died():
    drive("instant old kill", status=-signal.SIGKILL)
    drive("instant new")
    assert outline() == "i:new" and "died" in other_file()
    assert [e["name"] for e in merge().events] == ["new"]
    assert [e["name"] for e in merge("--run", "2").events] == ["old"]


def test_another_tracers_file_is_kept():
    original = write_rank(0, 1, "{}").read_bytes()
    drive("instant new")
    assert Path(other_file()).read_bytes() == original


def test_a_live_file_is_not_overwritten():
    with start(program("driver"), *"instant a finalize wait_for_input instant b".split()) as first:
        assert first.stdout.readline() == "0\n"
        drive("instant second")
        first.communicate("go")
    assert outline() == "i:a i:b" and outline(other_file()) == "i:second"


def test_programs_of_one_launch_do_not_replace_each_other():
    launch = {"OMPI_COMM_WORLD_RANK": 0, "OMPI_COMM_WORLD_SIZE": 1, "PMIX_NAMESPACE": "job"}
    drive("instant first", **launch)
    drive("instant second", **launch)
    assert [e["name"] for e in merge("--strict").events] == ["first", "second"]


def test_a_symbolic_link_is_not_followed():
    Path("precious").write_text("data")
    Path(MAIN).symlink_to("precious")
    drive("instant a")
    assert Path("precious").read_text() == "data" and outline(other_file()) == "i:a"


@pytest.mark.parametrize("before, parent", [("", "i:b"), ("pairs 1", "B:pair E:pair i:b")])
def test_a_forked_child_has_a_file_of_its_own(before, parent):
    drive(f"{before} fork instant child exit instant b")
    assert outline() == parent and outline(other_file()) == "i:child"
    assert sorted(merge("--strict").threads.values()) == ["child process", "main"]


def test_a_child_may_leave_the_spans_it_was_forked_in():
    done = drive("begin a c fork instant child int n 1 end a exit end a")
    assert done.stderr == "" and outline() == "B:a E:a" and outline(other_file()) == "i:child"


def test_a_descriptor_that_the_program_took_over_is_not_written_to():
    drive("instant a flush reuse_descriptors mine instant b")
    assert Path("mine").read_bytes() == b"" and outline() == "i:a i:b"


def test_the_trace_does_not_become_a_closed_stdout():
    drive("close_stdout instant a print noise")
    assert outline() == "i:a"


def test_a_run_that_moves_elsewhere_leaves_the_earlier_run_alone():
    drive("instant old")
    drive("instant new flush logdir elsewhere")
    assert trace_files() == [MAIN] and outline() == "i:old"
    assert outline(f"elsewhere/{MAIN}") == "i:new"


def test_a_new_logdir_saves_a_file_that_was_removed():
    with start(program("driver"), *"instant a flush wait_for_input logdir new".split()) as process:
        assert process.stdout.readline() == "0\n"
        Path(MAIN).unlink()
        process.communicate("go")
    assert outline(f"new/{MAIN}") == "i:a"


def test_a_child_that_only_leaves_spans_makes_no_file():
    drive("begin a c fork int n 1 end a exit end a")
    assert trace_files() == [MAIN]


def test_unrelated_programs_are_not_merged_silently():
    with start(program("driver"), *"instant a flush wait_for_input instant b".split()) as first:
        assert first.stdout.readline() == "0\n"
        drive("instant second")
        first.communicate("go")
    assert "may be unrelated" in merge().stderr


def test_a_list_of_ranks_that_names_none_is_warned_of():
    assert "names none of the job's 1" in only_warning(drive("instant a", PFWTRACE_RANKS="4-7"))
