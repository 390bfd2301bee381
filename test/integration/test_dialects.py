"""Other tools' files, made up after their writers' source, and files as people have them."""

import gzip
import json
import resource
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from support import PFWTRACE, drive, line, merge, not_sanitized, run, write_rank

BIG = 17000000000000000003
TS = 1734000000000000


def dftracer(name, phase="X", **fields):
    return json.dumps({"name": name, "cat": "dftracer" if phase in ("M", 4) else "POSIX",
                       "pid": 4100, "tid": 4100, **fields, "ph": phase}, separators=(",", ":"))


def define(kind, name, value, phase="M"):
    return dftracer(kind, phase, args={"hhash": BIG, "name": name, "value": value})


def write(name, *lines):
    Path(name).write_text("\n".join(lines))
    return name


def chrome(phase, ts, name="a", pid=1, tid=1, **fields):
    return {"ph": phase, "ts": ts, "name": name, "cat": "c", "pid": pid, "tid": tid, **fields}


def merge_events(*events):
    return merge(write("in.json", json.dumps(events)))


@pytest.mark.parametrize("lines", [
    ["[", line("read", "B", 0, 4100, 2**47) + ",", line("read", "E", 90, 4100, 2**47) + ","],
    ["[", line("read", "B", 0, 4100, 2**47), line("read", "E", 90, 4100, 2**47)],
    ["[", "[", line("read", "X", 0, 3, 4101, dur=90.0)],
    ["[", '{"name":"read","pid":41,"tid":8,"ts":290,"dur":90,"ph":"X","args":{"a":[1,],}}'],
    ["   " + dftracer("read", id="0", pid="41", tid="82", ts=str(TS), dur="90")],
    ["[", '{"id":1,"name":"process_name","pid":4100,"tid":8,"ph":"M","args":{"name":"Rank 3"}}',
     dftracer("read", id=2, ts=TS, dur=90), "", "]"],
    [define("CM", "time_metric", "NS", 4), dftracer("read", 1, type=3, ts=TS * 1000, dur=90000)],
    [define("CM", "time_metric", "SEC", 4), dftracer("read", 1, ts=TS // 10**6, dur=9e-5)],
], ids="A B D E F G J J-seconds".split())
def test_each_dialect(lines):
    merged = merge(write("trace-3-of-4-app.pfw", *lines))
    assert merged.shapes() == [("read", 0, 90)] and list(merged.processes) == [3]
    assert merged.stderr.count("warning") == 1 and "missing" in merged.stderr


@pytest.mark.parametrize("first, second", [(BIG, BIG + 1), ("00ab", "0012"), (7, 8)])
def test_hashes_become_names_and_the_latest_definition_stands(first, second):
    read = dftracer("read", ts=TS, dur=1, args={"hhash": first, "fhash": second, "ret": 4})
    merged = merge("--strict", write(
        "a.pfw", "[", define("HH", "n1", first), define("FH", "/d/a", second), read,
        define("FH", "/d/b", second), read, define("PR", "rank", "3"),
        dftracer("read", 3, ts=TS, args={"hhash": first, "dft_cnt": 2})))
    assert [e["args"] for e in merged.events] == [
        *({"hostname": "n1", "fname": name, "ret": 4} for name in ["/d/a", "/d/b"]), {"dft_cnt": 2}]
    assert merged.processes == {3: "n1 rank"} and "PR" in [e["name"] for e in merged.meta]


def test_processes_without_a_rank_are_kept_and_apart():
    write_rank(0, 1, dftracer("main", ts=TS, dur=100))
    write("worker-a.pfw", dftracer("a", ts=TS + 1, dur=9), dftracer("b", pid=0, ts=TS + 1, dur=9))
    write("worker-b.pfw", dftracer("c", ts=TS + 2, dur=9))
    assert len({span["pid"] for span in merge("--strict").spans}) == 4


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("in_object", [False, True])
def test_chrome_json_in_any_layout_and_order(indent, in_object):
    events = [chrome("E", 9), chrome("X", 2, '"}\n[', dur=1, args={"l": [{"x": {}}, {"y": 2}]}),
              chrome("B", 1)]
    document = {"other": [{"ph": "X"}], "traceEvents": events, "last": "]"} if in_object else events
    merged = merge("--strict", write("in.txt", json.dumps(document, indent=indent)))
    assert merged.shapes() == [("a", 0, 8), ('"}\n[', 1, 1)]
    assert merged.spans[1]["args"] == events[1]["args"]


def test_pytorchs_rank_base_time_and_devices():
    for rank in range(2):
        write(f"{rank}.json", json.dumps({"traceEvents": [
            chrome("X", 5, "op", 900, 900, dur=2), chrome("X", 6, "kernel", 0, 7, dur=2),
            {"ph": "M", "name": "process_labels", "pid": 0, "args": {"labels": "GPU 0"}},
            chrome("s", 5, "launch", 900, 900, id=1), chrome("f", 6, "launch", 0, 7, id=1, bp="e")],
            "distributedInfo": {"rank": rank, "world_size": 2},
            "baseTimeNanoseconds": TS * 1000 + rank}, indent=1))
    write("config.json", '{"epochs": 3}')
    for _ in range(2):  # the second time, with the first result lying there
        merged = merge("--strict")
        assert merged.metadata["time_origin_ns"] == TS * 1000 + 5000
        assert [(s["pid"], s["ts"]) for s in merged.named("op")] == [(0, 0), (1, Decimal("0.001"))]
        assert merged.threads[merged.named("kernel")[0]["tid"]] == "GPU 0: thread"
        assert len({(e["pid"], e["id"]) for e in merged.named("launch")}) == 2
        assert len({e["id"] for e in merged.named("launch")}) == 2


def test_every_kind_of_event_is_kept():
    events = [chrome("X", 0, dur=9), chrome("b", 1, id="0x1", args={"n": 1}),
              chrome("n", 2, id="0x1"), chrome("e", 3, id="0x1"), chrome("N", 4, id2={"local": 2}),
              chrome("O", 5, id2={"local": 2}, args={"snapshot": {"x": 1}}), chrome("P", 6, sf=3),
              chrome("i", 7, s="g"), chrome("s", 8, id=2), chrome("t", 8, id=2),
              chrome("f", 9, id=2, bp="e")]
    assert [{**e, "tid": 1} for e in merge_events(*events).events] == events


def test_half_a_pair_is_counted_and_no_fault():
    merged = merge_events(chrome("X", 0, dur=5), chrome("f", 1, id=1, bp="e"), chrome("s", 2, id=2),
                          chrome("s", 3, id=3), chrome("f", 8, id=3, bp="e"), chrome("b", 4, id=1),
                          chrome("e", 4, id=2))
    assert [(e["ph"], e["ts"]) for e in merged.events] == [("X", 0), ("b", 4), ("e", 8)]
    assert [merged.counts[key] for key in ["loose_flow_events", "stray_ends", "unfinished_spans"]
            ] == [4, 1, 1]


@pytest.mark.parametrize("broken", ['{"name": "a"b", "ph": "X"},', '{"name": "a", "args": {"x":',
                                    "junk,"])
def test_a_broken_event_of_a_document_costs_only_itself(broken):
    good = json.dumps(chrome("X", 1, dur=1)) + ","
    merged = merge(write("in.json", "[", good, broken, good, good[:20]))
    assert len(merged.spans) == 2 and "in.json:3: skipped" in merged.stderr
    assert (merged.counts["bad_lines"], merged.counts["cut_lines"]) == (1, 1)


def test_a_comment_line_and_ids_with_a_point():
    events = [chrome("B", 0, pid=4.0, tid=5.0), chrome("E", 1, pid=4, tid=5)]
    merged = merge(write("in.json", "// by hand", json.dumps(events, indent=1)))
    assert [(s["pid"], s["tid"], s["dur"]) for s in merged.spans] == [(4, 5, 1)]
    assert merged.counts["bad_lines"] == 1


def members(data):
    return b"".join(gzip.compress(data[at:at + 97]) for at in range(0, len(data), 97))


CHANGES = {
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "UTF-16": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda data: data.decode().encode("utf-16-be"),
    "NUL tail": lambda data: data + bytes(50000),
    "gzip": gzip.compress,
    "gzip members": members,
    "padded gzip": lambda data: gzip.compress(data) + bytes(512),
    "gzip of UTF-16": lambda data: gzip.compress(data.decode().encode("utf-16")),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("source", [".trace-0-of-1.pfw", "trace.json"])
def test_files_as_people_have_them(source, change):
    drive("begin é😀 c pairs 3000 with_args end NULL")
    clean = merge("--strict")
    Path("it's \"odd\" $x\n.dat").write_bytes(CHANGES[change](Path(source).read_bytes()))
    merged = merge("--strict", "it's \"odd\" $x\n.dat")
    assert (merged.meta, merged.events) == (clean.meta, clean.events)


@pytest.mark.parametrize("compress", ["off", "on"])
def test_rank_files_joined_with_cat(compress):
    for rank in range(3):
        drive("pairs 500", PFWTRACE_RANK=rank, PFWTRACE_SIZE=3, PFWTRACE_COMPRESS=compress)
    clean = merge("--strict")
    Path("all").write_bytes(b"".join(path.read_bytes() for path in Path().glob(".trace-*")))
    assert merge("--strict", "all").events == merge("--strict", "all", ".").events == clean.events


def test_the_python_tracers_files_joined_with_cat():
    paths = [write_rank(rank, 2, line("a", "X", 0, rank, 4101, dur=1)) for rank in range(2)]
    clean = merge("--strict")
    write("all.pfw", *(path.read_text() for path in paths))
    merged = merge("--strict", "all.pfw")
    assert (merged.meta, merged.events) == (clean.meta, clean.events)


def test_a_compressed_copy_is_not_counted_twice():
    path = write_rank(0, 1, line("a", "X", 0, dur=1))
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    merged = merge("--strict")
    assert len(merged.spans) == 1 and "is a copy of" in merged.stderr


@pytest.mark.parametrize("damage, cause", [(lambda data: data[:-200], "cut short"),
                                           (lambda data: data + b"junk" * 9, "damaged")])
def test_a_bad_gzip_keeps_what_came_before(damage, cause):
    text = write_rank(0, 1, *(line("a", "X", ts, dur=1) for ts in range(5000))).read_bytes()
    Path("bad.gz").write_bytes(damage(gzip.compress(text)))
    merged = merge("bad.gz")
    assert 4000 < len(merged.spans) and f"gzip data is {cause}" in merged.stderr
    assert merged.counts["damaged_files"] == 1


def test_a_merged_file_merges_to_itself():
    write_rank(0, 2, line("a", "X", 0, dur=5), line("b", "X", 3, dur=5), line("open", "B", 9))
    write_rank(1, 2, line("c", "i", 1, pid=1, s="p"), line("n", "C", 2, pid=1, args={"v": 1}))
    first = merge()
    shutil.move("trace.json", "first.json")
    second = merge("--strict", "first.json")
    assert (second.meta, second.events) == (first.meta, first.events)
    assert second.metadata["time_origin_ns"] == first.metadata["time_origin_ns"]


@not_sanitized
@pytest.mark.parametrize("text, complaint", [
    ("[\n" + (line("a", "B", 0) + "\n") * 100_001, "in.pfw:100002: too many spans are open"),
    ('[{"name": "' + "x" * (300 << 20), "cut short"),
    ('{"traceEvents": [{"args": ' + "[" * (20 << 20), "cut short"),
], ids=["depth", "length", "nesting"])
def test_past_a_limit_it_refuses_within_bounded_memory(text, complaint):
    Path("in.pfw").write_bytes(gzip.compress(text.encode(), 1))
    done = run(PFWTRACE, "merge", status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 << 20,) * 2))
    assert complaint in done.stderr
