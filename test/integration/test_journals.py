"""Reading journals, whole or not, and `pfwtrace recover`."""

import gzip
import shutil
import signal
from pathlib import Path

import pytest
from support import (PFWTRACE, SANITIZED, SOURCE, drive, journals, merge, outline, parse, program,
                     run, start, status, trace_files)

MAIN = Path(".trace-0-of-1.pfw")
JOURNAL = Path(".trace-0-of-1.pfw.journal")
SCRIPT = "begin open c int n 1 pairs 1 flush instant a with_args begin b c str s text end b kill"
NAMES = ["open", "pair", "a", "done", "mark", "b"]


def die(**settings):
    drive(SCRIPT, status=-signal.SIGKILL, **settings)


def names(merged):
    return [event["name"] for event in merged.events]


def test_recover_changes_neither_the_timeline_nor_the_status():
    die()
    before = merge().events, status()
    assert "recovered 1 journal" in run(PFWTRACE, "recover").stderr and journals() == []
    assert (merge().events, status()) == before
    assert outline() == "B:open B:pair E:pair i:a X:done i:mark B:b E:b"
    assert "recovered 0 journals" in run(PFWTRACE, "recover").stderr


def test_an_interrupted_recover_doubles_nothing():
    die()
    journal = JOURNAL.read_bytes()
    run(PFWTRACE, "recover")
    JOURNAL.write_bytes(journal)
    assert names(merge()) == NAMES
    run(PFWTRACE, "recover")
    assert names(merge()) == NAMES


def test_an_epilog_finds_the_rank_file_even_after_a_rerun():
    settings = {"PFWTRACE_DIR": "shared", "PFWTRACE_JOURNAL": "./node"}
    die(**settings)
    drive("instant new", **settings)
    run(PFWTRACE, "recover", "--strict", "node")
    assert list(Path("node").iterdir()) == [] and names(merge("--run", "2", "shared")) == NAMES
    run(PFWTRACE, "recover", "node")


def test_recover_leaves_a_live_process_alone():
    with start(program("driver"), *"instant a now wait_for_input instant b".split()) as process:
        process.stdout.readline()
        assert "left 1 running" in run(PFWTRACE, "recover").stderr and JOURNAL.exists()
        process.communicate("go")
    assert outline() == "i:a i:b"


def test_a_copy_reads_like_the_original():
    die(PFWTRACE_DIR="logs")
    shutil.copytree("logs", "copy")
    assert names(merge("copy")) == names(merge(f"copy/{MAIN}")) == NAMES
    assert names(merge(f"logs/{JOURNAL}")) == NAMES


def test_a_journal_alone_gives_what_it_has():
    die()
    MAIN.unlink()
    merged = merge()
    assert names(merged) == NAMES[2:] and "rank file of" in merged.stderr
    run(PFWTRACE, "recover")
    assert len(trace_files()) == 1 and names(merge()) == NAMES[2:]


def test_another_runs_journal_is_not_taken_for_this_ones():
    die()
    JOURNAL.rename("kept")
    MAIN.unlink()
    drive("instant new flush kill", status=-signal.SIGKILL)
    Path("kept").rename(JOURNAL)
    assert names(merge(MAIN)) == ["new"]


def test_a_later_version_is_named():
    die()
    data = JOURNAL.read_bytes()
    JOURNAL.write_bytes(data[:16] + b"\x09" + data[17:])
    assert merge().stderr.count("later version") == 1


def test_version_1_still_opens():
    for sample in (SOURCE / "test/samples/journal-1").iterdir():
        Path(sample.stem).write_bytes(gzip.decompress(sample.read_bytes()))
    assert names(merge()) == NAMES and status()["ranks"][0]["open"] == ["open"]


@pytest.mark.parametrize("path", [MAIN, JOURNAL], ids=["rank file", "journal"])
@pytest.mark.parametrize("cut", [True, False], ids=["cut", "damaged"])
def test_any_byte(path, cut):
    die(PFWTRACE_BUFFER="64K")
    data = path.read_bytes()
    places = sorted({at + step for at, byte in enumerate(data) if byte for step in (0, 3)})
    for at in places[::11 if SANITIZED else 1]:
        path.write_bytes(data[:at] if cut else data[:at] + b"\xf7" + data[at + 1:])
        done = run(PFWTRACE, "merge", "-o", "-", status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "error:" in done.stderr), at
        if done.returncode == 0 and cut:
            found = [e["name"] for e in parse(done.stdout)["traceEvents"] if e["ph"] != "M"]
            assert found == [name for name in NAMES if name in found], at
            assert found == NAMES or done.stderr.count("warning") > 1, at
        elif done.returncode == 0:
            parse(done.stdout)
        assert run(PFWTRACE, "status", status=None).returncode in (0, 1), at
