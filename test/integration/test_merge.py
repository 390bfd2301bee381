"""What merge makes of the events in its input."""

import random
import resource
import socket
from decimal import Decimal
from pathlib import Path

import pytest
from support import EPOCH_US, PFWTRACE, SOURCE, drive, line, merge, run, write_rank


def test_ranks_are_named_and_sorted_by_number():
    for rank in range(12):
        drive("pairs 2", PFWTRACE_RANK=rank, PFWTRACE_SIZE=12, PFWTRACE_RUN_ID="job")
    merged = merge("--strict")
    assert list(merged.processes.items()) == [
        (r, f"{socket.gethostname()} rank") for r in range(12)]
    assert [(e["pid"], e["args"]["sort_index"]) for e in merged.meta
            if e["name"] == "process_sort_index"] == [(r, r) for r in range(12)]
    assert (merged.metadata["run"], merged.metadata["ranks"]) == ("job", "0-11")
    assert merged.stderr.count("\n") == 1
    for part in "merged 12 ranks", "24 spans", "trace.json", "https://ui.perfetto.dev":
        assert part in merged.stderr


def test_times_are_rebased_to_the_nanosecond():
    drive("complete a 1798171200000000001 3 complete b 1798171200999999999 1")
    merged = merge()
    assert merged.metadata["time_origin_ns"] == 1798171200000000001
    assert merged.shapes() == [("a", 0, Decimal("0.003")),
                               ("b", Decimal("999999.998"), Decimal("0.001"))]


def test_the_python_tracers_file():
    write_rank(0, 1, line("epoch", "B", 0), line("größe 😀", "X", 10.25, dur=953.67431640625),
               line("parent", "X", 10.25, dur=1000.0), line("tiny", "X", 1500, dur=2.4e-05),
               line("epoch", "E", 2000.5))
    merged = merge("--strict")
    assert merged.metadata["time_origin_ns"] == EPOCH_US * 1000
    assert merged.shapes() == [("epoch", 0, Decimal("2000.5")), ("parent", Decimal("10.2"), 1000),
                               ("größe 😀", Decimal("10.2"), Decimal("953.674")), ("tiny", 1500, 0)]
    assert "😀" in Path("trace.json").read_text()


def test_threads_that_share_a_tid_get_lanes():
    write_rank(0, 1, line("a", "B", 0), line("b", "B", 5), line("a", "E", 10),
               line("c", "X", 8, dur=20), line("b", "E", 15), line("d", "X", 30, dur=1))
    merged = merge("--strict")
    assert merged.shapes() == [("a", 0, 10), ("b", 5, 10), ("c", 8, 20), ("d", 30, 1)]
    assert [merged.threads[span["tid"]] for span in merged.spans] == [
        "thread", "thread (lane 2)", "thread (lane 3)", "thread"]
    assert merged.counts["moved_spans"] == 2


def test_a_tid_that_ranks_share_is_made_unique():
    for rank in range(3):
        write_rank(rank, 3, line("a", "X", 0, pid=rank, tid=2, dur=1),
                   line("a", "X", 0, pid=rank, tid=140230001112896, dur=1))
    assert len(merge("--strict").threads) == 6


def test_equal_spans_keep_the_parent_first():
    write_rank(0, 1, line("outer", "B", 0), line("inner", "B", 0), line("inner", "E", 5),
               line("outer", "E", 5))
    assert [span["name"] for span in merge().spans] == ["outer", "inner"]


def test_a_span_that_never_ended_runs_to_its_ranks_last_time():
    write_rank(0, 2, line("open", "B", 0, args={"n": 1}), line("later", "X", 5, tid=2, dur=10))
    write_rank(1, 2, line("longer", "X", 0, dur=99))
    merged = merge()
    (span,) = merged.named("open")
    assert (span["dur"], span["args"]) == (15, {"n": 1, "unfinished": True})
    assert merged.counts["unfinished_spans"] == 1 and "1 span never ended" in merged.stderr


def test_arguments_of_begin_and_end_are_joined():
    write_rank(0, 1, line("a", "B", 0, args={"x": 1, "y": {"z": [1, None]}}),
               line("a", "E", 1, args={"x": 2, "bad": float("nan")}))
    assert merge().spans[0]["args"] == {"x": 2, "y": {"z": [1, None]}, "bad": "NaN"}


@pytest.mark.parametrize("odd, count, spans", [
    (line("stray", "E", 5), "stray_ends", 1),
    (line("back", "X", 5, dur=-3.0), "negative_durations", 2),
    (line("c", "C", 5, args={"value": "high"}), "bad_counter_values", 1),
    (line("sample", "?", 5), "unsupported_events", 1),
    (line("no dur", "X", 1), "missing_durations", 2),
])
def test_repairs_are_counted_and_located(odd, count, spans):
    write_rank(0, 1, line("a", "X", 0, dur=1), odd)
    merged = merge()
    assert merged.counts[count] == 1 and ".trace-0-of-1.pfw:3" in merged.stderr
    assert len(merged.events) == spans


@pytest.mark.parametrize("bad", [
    "garbage", '{"name": "cut", "ph', '{"name": "no time", "ph": "B"}',
    '{"ph": "i", "ts": 1e300}', '{"ph": "i", "ts": 1, "args": 3}', "\0\1\0", "{" + " " * (9 << 20),
    '{"ph": "i", "ts": 1, "args": {"a": ' + "[" * 5000 + "]" * 5000 + "}}",
], ids=lambda text: repr(text[:20]))
def test_a_bad_line_costs_that_line_and_is_located(bad):
    write_rank(0, 1, line("a", "X", 0, dur=1), bad, line("b", "X", 2, dur=1))
    merged = merge()
    assert [span["name"] for span in merged.spans] == ["a", "b"]
    assert merged.counts["bad_lines"] == 1 and ".trace-0-of-1.pfw:3: skipped" in merged.stderr


def test_a_file_cut_at_any_byte_keeps_its_whole_lines():
    first, second = line("a", "X", 0, dur=1), line("é", "X", 2, dur=1, args={"n": 12})
    for length in range(len(second) + 1):
        Path(".trace-0-of-1.pfw").write_text(f"[\n{first}\n{second[:length]}")
        merged = merge()
        assert len(merged.spans) == (2 if length == len(second) else 1)
        assert merged.counts["cut_lines"] == (0 < length < len(second))
        assert merged.counts["bad_lines"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_random_spans_all_arrive_whatever_the_memory(seed):
    chance = random.Random(seed)
    expected = []
    for rank in range(20):
        spans = [(f"s{i}" * chance.choice([1, 1, 1, 30]), chance.randrange(3000),
                  chance.randrange(60)) for i in range(chance.choice([1, 100, 4000]))]
        spans.append(("first" * chance.choice([1, 30000]), 0, 1))
        expected += [(rank, *span) for span in spans]
        write_rank(rank, 20, *(line(name, "X", ts, pid=rank, tid=chance.randrange(3), dur=dur)
                               for name, ts, dur in spans))

    merged = merge("--strict", "--memory", "64K")
    arrived = [(s["pid"], s["name"], s["ts"], s["dur"]) for s in merged.spans]
    assert sorted(arrived) == sorted(expected)
    assert run(PFWTRACE, "merge", "-o", "-").stdout == Path("trace.json").read_text()


def test_more_files_than_descriptors():
    for rank in range(5000):
        write_rank(rank, 5000, line("a", "X", 0, pid=rank, dur=1))
    merged = merge("--strict", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE,
                                                                     (64, 64)))
    assert list(merged.processes) == [span["pid"] for span in merged.spans] == list(range(5000))


def test_a_file_of_format_1_opens_whole():
    merged = merge("--strict", SOURCE / "test/samples/format-1")
    assert [(e["ph"], e["name"], e.get("args")) for e in merged.events] == [
        ("X", "solve", {"step": 3, "method": "cg"}), ("X", "done", {"n": 8, "x": 0.5, "s": "text"}),
        ("i", "mark", {"n": -7, "x": 0.5, "s": "text"}), ("C", "depth", {"value": 2})]
    assert list(merged.threads.values()) == ["solver"] and merged.metadata["run"] == "sample"


def test_a_thread_id_that_is_used_again_gets_a_new_track():
    write_rank(0, 1, line("thread_name", "M", 0, args={"name": "first"}), line("a", "X", 0, dur=1),
               line("pfwtrace_thread_end", "M", 2, cat="pfwtrace"), line("b", "X", 3, dur=1))
    merged = merge("--strict")
    assert [merged.threads[span["tid"]] for span in merged.spans] == ["first", "thread 1"]


def test_numbers_that_perfetto_cannot_hold_keep_their_digits():
    write_rank(0, 1, line("a", "X", 0, dur=1, args={"big": 10**30, "low": -2**64, "tiny": 5e-324}),
               line("c", "C", 1, args={"value": 5e-324}))
    span, sample = merge("--strict").events
    assert span["args"] == {"big": str(10**30), "low": str(-2**64), "tiny": "5e-324"}
    assert sample["args"] == {"value": 0}


def test_a_wild_time_is_kept_and_warned_of():
    drive("pairs 1 complete wild 0 5")
    merged = merge()
    assert len(merged.spans) == 2 and "not from trace_now_ns" in merged.stderr
