"""Each way that a process can end, with exact counts."""

import signal
import tempfile
from pathlib import Path

import pytest
from support import (SANITIZED, all_lines, drive, eventually, journals, merge, mock_file_system,
                     not_sanitized, outline, program, start, status, trace_files)

BEFORE = "begin outer c int step 7 pairs 20000 begin inner c"
DEATHS = {"kill": -signal.SIGKILL, "term": -signal.SIGTERM, "abort": -signal.SIGABRT, "_exit": 0}
if not SANITIZED:
    DEATHS |= {"segfault": -signal.SIGSEGV, "overflow": -signal.SIGSEGV}


def check_nothing_lost(merged):
    assert len(merged.named("pair")) == 20000 and merged.counts["spans"] == 20002
    assert merged.named("inner")[0]["args"] == {"unfinished": True}
    assert merged.counts["bad_lines"] == merged.counts["cut_lines"] == 0


def contents():
    return {path: path.read_bytes() for path in Path().glob(".trace-*")}


@pytest.mark.parametrize("death", DEATHS)
def test_the_journal_keeps_everything(death):
    assert drive(f"{BEFORE} {death}", status=DEATHS[death]).stderr == ""
    before = contents()
    merged = merge()
    check_nothing_lost(merged)
    assert merged.named("outer")[0]["args"] == {"step": 7, "unfinished": True}
    (rank,) = status()["ranks"]
    assert (rank["state"], rank["open"]) == ("died", ["outer", "inner"])
    assert contents() == before


@pytest.mark.parametrize("death", sorted({"term", "abort", "segfault"} & set(DEATHS)))
def test_on_a_network_file_system_the_signal_path_does(death):
    done = drive(f"{BEFORE} {death}", status=DEATHS[death], **mock_file_system(nfs=1))
    assert done.stderr == "" and journals() == []
    check_nothing_lost(merge())
    assert status()["ranks"][0]["died_of"] == signal.Signals(-DEATHS[death]).name


def test_and_the_timed_flush_does_for_a_kill():
    with start(program("driver"), *BEFORE.split(), "wait_for_input",
               **mock_file_system(nfs=1)) as process:
        eventually(lambda: b'"inner"' in b"".join(contents().values()).split(b"heartbeat")[0])
        assert status()["ranks"][0]["state"] == "running"
        merged = merge()
        check_nothing_lost(merged)
        assert "still running" in merged.stderr
        process.kill()
    check_nothing_lost(merge())


def test_a_setting_puts_the_journal_on_local_storage():
    drive(f"{BEFORE} kill", status=-signal.SIGKILL, PFWTRACE_DIR="shared",
          PFWTRACE_JOURNAL="local/%j", **mock_file_system(nfs=1))
    assert journals("shared") == [] and len(journals("local/local")) == 1
    check_nothing_lost(merge("shared"))


@pytest.mark.parametrize("parent", [".", "/dev/shm"], ids=["rename", "another file system"])
def test_a_new_logdir_does_not_lose_the_journal(parent):
    with tempfile.TemporaryDirectory(dir=parent) as target:
        drive(f"{BEFORE} logdir {target} kill", status=-signal.SIGKILL)
        check_nothing_lost(merge(target))


def test_heartbeats_take_no_space():
    with start(program("driver"), *"begin a c flush wait_for_input end a".split()) as process:
        process.stdout.readline()
        seen = set()
        eventually(lambda: seen.add(status()["ranks"][0]["heard_ns"]) or len(seen) >= 3)
        assert [e["ph"] for e in all_lines()] == ["M", "B", "M"]
        process.communicate("go")
    assert [e["name"] for e in all_lines()] == ["pfwtrace_start", "a", "a", "pfwtrace_end"]
    assert journals() == []


def test_exec_keeps_both_programs_as_one_rank():
    drive("pairs 3 exec pairs 2")
    assert len(trace_files()) == 2 and merge("--strict").counts["spans"] == 5
    assert status()["ranks"][0]["state"] == "finished"


def test_a_worker_that_leaves_by_exit_without_handlers():
    drive("pairs 5 begin open c fork pairs 3 _exit end open")
    merged = merge("--strict")
    tracks = [merged.threads[span["tid"]] for span in merged.named("pair")]
    assert tracks == ["main"] * 5 + ["child process"] * 3 and len(merged.named("open")) == 1


def test_finalize_is_a_clean_end_until_more_is_recorded():
    drive("instant a finalize _exit")
    assert status()["ranks"][0]["state"] == "finished"
    drive("instant b finalize instant c kill", status=-signal.SIGKILL)
    assert len(trace_files()) == 1
    drive("instant d")
    assert [e["name"] for e in merge("--run", "2").events] == ["b", "c"]


def test_exit_inside_a_span_keeps_its_arguments():
    drive("begin a c str why text exit")
    assert merge().spans[0]["args"] == {"why": "text", "unfinished": True}


@not_sanitized
def test_our_thread_does_not_keep_the_process_alive():
    drive("instant a pthread_exit")
    assert outline() == "i:a" and all_lines()[-1]["name"] == "pfwtrace_end"
