"""Real traces that other tools wrote."""

import pytest
from perfetto import both_engines, imported
from support import merge, shared_path

CORPUS = shared_path("corpus")


@both_engines
@pytest.mark.parametrize("path, processes, slices, flows", [
    ("dlio-8rank", 8, 18039, 0),
    ("dlp-2023-03", 1, 704, 0),
    ("dlp-2023-10", 1, 1012, 0),
    ("dft-graph", 1, 12, 0),
    ("pytorch/cpu-only-rank-34.json.gz", 1, 16 + 2, 0),
    ("pytorch/alexnet.json.gz", 1, 868 + 2, 117),  # as many as Perfetto finds in the original
    ("speedscope", 11, 38, 0),
])
def test_every_span_reaches_perfetto(engine, path, processes, slices, flows):
    merged = merge(CORPUS / path)
    assert (len(merged.processes), merged.counts["bad_lines"]) == (processes, 0)
    assert imported(engine, "SELECT count(*) FROM slice", "SELECT count(*) FROM flow") == [
        [(slices,)], [(flows,)]]


def test_dftracers_hashes_are_resolved():
    merged = merge("--strict", CORPUS / "dlio-8rank")
    assert all(label.startswith("corona") for label in merged.processes.values())
    assert not any("hash" in key for span in merged.spans for key in span["args"])
