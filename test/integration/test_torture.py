"""Kills a busy process at random moments. PFW_TEST_KILLS sets how often."""

import os
import random
import re
import struct
import time
from pathlib import Path

from support import PFWTRACE, parse, program, run, start

THREADS = 3
KILLS = int(os.environ.get("PFW_TEST_KILLS", 50))


def test_no_acknowledged_event_is_missing_doubled_or_torn():
    chance = random.Random(1)
    total = 0
    for kill in range(KILLS):
        with start(program("torture"), PFWTRACE_BUFFER=chance.choice(["64K", "256K"]),
                   PFWTRACE_FORMAT=chance.choice(["pfw", "raw"]),
                   PFWTRACE_COMPRESS=chance.choice(["on", "off"])) as process:
            assert process.stdout.readline() == "ready\n"
            time.sleep(chance.uniform(0, 0.02))
            process.kill()
        if kill % 2:
            run(PFWTRACE, "recover", "--strict")
        text = run(PFWTRACE, "merge", "-o", "-").stdout
        counts = parse(text[text.rindex('{"schema"'):-2])["counts"]
        assert [counts[key] for key in ["bad_lines", "cut_lines", "stray_ends"]] == [0] * 3
        assert counts["unfinished_spans"] <= THREADS and counts["instants"] == 1

        ended = [int(i) for i in re.findall(r'"args":{"i":(\d+)}', text)]
        assert counts["spans"] == len(ended) + counts["unfinished_spans"]
        acknowledged = struct.unpack(f"{THREADS}q", Path("acknowledged").read_bytes())
        for thread, count in enumerate(acknowledged):
            own = [i // THREADS for i in ended if i % THREADS == thread]
            assert own == list(range(len(own))) and len(own) - count in (0, 1), kill
        total += len(ended)
        for path in Path().glob(".trace-*"):
            path.unlink()
    print(f"{KILLS} kills, {total} spans")
    assert total > KILLS
