"""Real traces that other tools wrote."""

import pytest
from perfetto import both_engines, imported
from support import merge, shared_path

CORPUS = shared_path("corpus")


@both_engines
@pytest.mark.parametrize("path, processes, spans", [
    ("dlio-8rank", 8, 18039),
    ("dlp-2023-03", 1, 704),
    ("dlp-2023-10/test.pfw", 1, 1012),
    ("dft-graph", 1, 12),
])
def test_every_span_reaches_perfetto(engine, path, processes, spans):
    merged = merge(CORPUS / path)
    assert (len(merged.processes), merged.counts["bad_lines"]) == (processes, 0)
    assert imported(engine, "SELECT count(*) FROM slice") == [[(spans,)]]
