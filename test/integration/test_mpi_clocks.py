"""Hosts whose clocks disagree: rank 1 runs under another host name and faketime."""

from pathlib import Path

import pytest
from support import (PFWTRACE, events, header, merge, mpirun, needs_mpi, not_sanitized, program,
                     run, traced)

pytestmark = needs_mpi

FILES = [".trace-0-of-2.pfw", ".trace-1-of-2.pfw"]
ELSEWHERE = ["unshare", "--uts", "sh", "-c", 'hostname elsewhere && exec "$@"', "-"]


def run_skewed(name, scenario, skew, *options):
    """Without the right to a namespace, the name is changed in the file afterwards."""
    may_unshare = run(*ELSEWHERE, "true", status=None).returncode == 0
    command = [PFWTRACE, "run", "--clock", "monotonic", *options, program(name), scenario]
    mpirun(1, *command, ":", "-n", 1, *(ELSEWHERE if may_unshare else []),
           "faketime", "-m", "-f", skew, *command)
    if not may_unshare:
        rename_host(FILES[1])


def rename_host(path):
    text = Path(path).read_text()
    Path(path).write_text(text.replace(f'"host":"{header(path)["host"]}"', '"host":"elsewhere"'))


def far_host(merged):
    return merged.metadata["clocks"]["hosts"][1]


@not_sanitized
@pytest.mark.parametrize("name, scenario, options", [
    ("messages", "ping_pong", []), ("groups", "barriers", []),
    ("groups", "nothing", ["--clock-sync", "on"])])
def test_offset_and_drift_are_corrected_within_the_bound(name, scenario, options):
    run_skewed(name, scenario, "+5s x1.02", *options)
    merged = merge("--strict")
    host = far_host(merged)
    length_ns = float(merged.spans[-1]["ts"]) * 1000

    # The clock starts to drift a little before the tracer does.
    assert abs(host["offset_ns"] + 5e9) <= host["error_ns"] + 0.02 * 1e9
    assert abs(float(host["drift_ppm"]) / 1e6 + 0.02 / 1.02) * length_ns <= 3 * host["error_ns"]
    assert host["drift_ppm"] < 0 and "each is within" in merged.stderr
    assert merged.counts["arrows"] == (200 if scenario == "ping_pong" else 0)
    assert events(FILES[1])[0]["ts"] - events(FILES[0])[0]["ts"] > 4e6


@not_sanitized
def test_one_way_traffic_moves_nothing_and_the_violation_gets_no_arrow():
    run_skewed("messages", "one_way", "+5s")
    merged = merge()
    assert merged.metadata["clocks"]["error_ns"] is None and "unknown" in merged.stderr
    assert far_host(merged)["offset_ns"] == 0
    assert (merged.counts["clock_violations"], merged.arrows) == (1, [])


@not_sanitized
def test_off_corrects_nothing():
    run_skewed("messages", "ping_pong", "+5s", "--clock-sync", "off")
    merged = merge()
    assert merged.counts["clock_violations"] == merged.counts["arrows"] == 100


def test_clocks_that_fit_are_left_alone():
    traced(2, "messages", "ping_pong")
    one_host = merge("--strict")
    rename_host(FILES[1])
    two_hosts = merge("--strict")
    assert one_host.events == two_hosts.events and len(one_host.arrows) == 200
    assert one_host.metadata["clocks"]["error_ns"] == 0 < far_host(two_hosts)["error_ns"]


def test_measuring_takes_a_tree_of_the_recorded_ranks():
    traced(6, "groups", "nothing", "--clock-sync", "on", "--ranks", "1-5")
    peers = [Path(f".trace-{rank}-of-6.pfw").read_text().count(f'"peer":{peer},"call_ns"')
             for rank, peer in [(2, 1), (3, 1), (4, 2), (5, 1)]]
    assert peers == [2] * 4
    assert [call["name"] for call in merge("--strict").calls(2)] == ["MPI_Init", "MPI_Finalize"]
