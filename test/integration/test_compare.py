"""Across runs: compare, and the history."""

import csv
import re
import shutil
from pathlib import Path

import pytest
from made_up import span, write_run
from support import PFWTRACE, SOURCE, parse, run


def write(directory, ranks=1, wall=1000, **regions):
    events, at = [span("main", 0, wall)], 0
    for name, length in regions.items():
        events.append(span(name, at, at + length))
        at += length
    write_run(*[events] * ranks, directory=directory)


def test_changes_come_largest_first_whatever_the_ranks():
    write("old", 2, solve=500, io=100, setup=30)
    write("new", 4, 1100, solve=300, io=110, check=20)
    result = parse(run(PFWTRACE, "compare", "old", "new", "--json").stdout)
    assert (result["ranks_before"], result["ranks_after"], result["wall"]["percent"]) == (2, 4, 10)
    assert [(r["name"], r["state"], r["percent"]) for r in result["regions"]] == [
        ("solve", "both", -40), ("main", "both", 10), ("setup", "gone", -100),
        ("check", "new", None), ("io", "both", 10)]
    shown = run(PFWTRACE, "compare", "old", "new").stdout
    for pattern in r"-200 us +-40.0% +solve", r"new +check", r"gone +setup", r"\+10.0% +wall time":
        assert re.search(pattern, shown)


@pytest.mark.parametrize("after, status, marked", [
    ({}, 0, []), ({"wall": 1050}, 0, []), ({"wall": 1051}, 3, ["wall time", "main"]),
    ({"solve": 530}, 3, ["solve"]), ({"tiny": 30}, 0, []), ({"tiny": 90}, 3, ["tiny"]),
    ({"wall": 600, "solve": 100}, 0, [])])
def test_fail_above(after, status, marked):
    write("old", solve=500, tiny=10)
    write("new", **{"solve": 500, "tiny": 10, **after})
    shown = run(PFWTRACE, "compare", "old", "new", "--fail-above", 5, status=status).stdout
    assert re.findall(r"% ! (.*)", shown) == marked
    run(PFWTRACE, "compare", "old", "new")


@pytest.mark.parametrize("words, status", [
    (["old"], 2), (["old", "old", "--fail-above", "x"], 2), (["old", "nowhere"], 1),
    (["old", "old", "--include", "nothing", "--fail-above", "5"], 1)])
def test_what_cannot_be_compared_never_passes(words, status):
    write("old")
    assert run(PFWTRACE, "compare", *words, status=status).stdout == ""


def log(*words, **options):
    run(PFWTRACE, "report", "run", "--history", "log.csv", *words,
        GIT_CEILING_DIRECTORIES=Path.cwd().parent, **options)
    with open("log.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_history_follows_git():
    def git(*words):
        return run("git", "-c", "user.name=test", "-c", "user.email=test@example.org",
                   *words).stdout.strip()

    write("run", 2, 1_500_000)
    (row,) = log()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", row.pop("date"))
    assert row == {"label": "app", "commit": "no-git", "version": "pfwtrace 0.0.1", "ranks": "2",
                   "total_seconds": "1.500000000", "format": "1"}

    Path("code").write_text("a")
    for words in ["init"], ["add", "code"], ["commit", "-m", "Start"], ["tag", "-am", "One", "v1"]:
        git(*words)
    log("--label", 'a, "b"')
    Path("code").write_text("changed")
    commit = git("rev-parse", "--short", "HEAD")
    assert [(row["label"], row["commit"]) for row in log("--label", "=2+2")[1:]] == [
        ('a, "b"', commit), ("'=2+2", f"{commit}-dirty")]


@pytest.mark.parametrize("change", [
    lambda text: text, lambda text: text.rstrip(),
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text)])
def test_a_history_of_format_1_takes_more_rows(change):
    write("run")
    before = change((SOURCE / "test/samples/history-1.csv").read_text()).encode()
    Path("log.csv").write_bytes(before)
    assert [row["label"] for row in log()] == ["baseline", "app"]
    assert Path("log.csv").read_bytes().startswith(before)


def test_another_file_is_no_history():
    write("run")
    Path("log.csv").write_text("step,energy\n")
    assert log(status=1) == [] and Path("log.csv").read_text() == "step,energy\n"
