"""Queries to the real Perfetto. Importing this skips the module if it is not at hand."""

import pytest
from support import run, shared_path

# Optimising its WebAssembly would take several times as long as these small traces do.
QUERY = ["node", "--liftoff-only", shared_path("perfetto-query")]

both_engines = pytest.mark.parametrize("engine", ["47", "55"])


def imported(engine, *queries):
    """Checks that trace.json imports with no fault, and returns each query's rows."""
    run(*QUERY, "--engine", engine, "--check", "trace.json")
    tables = run(*QUERY, "--engine", engine, "trace.json", *queries).stdout.split("\n\n")
    return [[tuple(int(cell) if cell.isdigit() else cell for cell in row.split("\t"))
             for row in table.splitlines()[1:]] for table in tables]
