"""Reads the tables that a program prints of itself."""

import re
from collections import namedtuple

import pytest
from support import report

Table = namedtuple("Table", "rank pid title rows")
Row = namedtuple("Row", "self total calls where")

TITLE = re.compile(r"pfwtrace: rank (\d+), pid (\d+): (.*)")
TIME = r"[\d.]+ ?[a-z]+"
ROW = re.compile(rf" +(?:[\d.]+%|-) +(?P<self>{TIME}) +{TIME} +(?P<total>{TIME}) +{TIME}"
                 r" +(?P<calls>[\d,]+)  (?P<name>.*?)(?: \((?P<where>\S+)\))?")
UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def nanoseconds(text):
    number, unit = re.fullmatch(r"([\d.]+) ?(\w+)", text).groups()
    return round(float(number) * UNITS[unit])


def tables(stderr):
    """Rows are by name, in the order of printing."""
    found = []
    for line in stderr.splitlines():
        if title := TITLE.fullmatch(line):
            found.append(Table(int(title[1]), int(title[2]), title[3], {}))
        elif row := ROW.fullmatch(line):
            assert row["name"] not in found[-1].rows
            found[-1].rows[row["name"]] = Row(nanoseconds(row["self"]), nanoseconds(row["total"]),
                                              int(row["calls"].replace(",", "")), row["where"])
    return found


def assert_agrees_with_report(table, *options, but=()):
    reported = {row["name"]: row for row in report(*options)["profile"]}
    assert table.rows.keys() <= reported.keys() and len(table.rows) == min(len(reported), 12)
    for name in table.rows.keys() - but:
        row, expected = table.rows[name], reported[name]
        assert row.calls == expected["calls"], name
        # Three digits are printed.
        assert row.self == pytest.approx(expected["self_ns"], rel=0.005), name
        assert row.total == pytest.approx(expected["total_ns"], rel=0.005), name


def calls(table):
    return {name: row.calls for name, row in table.rows.items()}
