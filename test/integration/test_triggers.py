"""Triggers, the CPU meter and sampling."""

import signal

import pytest
from support import (BUILD, MPIRUN, drive, events, merge, needs_mpi, not_sanitized, only_warning,
                     outline, program, run, start)

STEP = "enter step instant work leave instant between"
FIRED = "B:step i:work E:step"


def triggered(script, names="step", **variables):
    assert drive(script, PFWTRACE_TRIGGER=names, **variables).stderr == ""
    return outline()


def test_only_the_first_entry_is_recorded():
    assert triggered(f"instant before {STEP} {STEP}") == FIRED
    assert events()[0]["cat"] == "trigger"


def test_it_waits_for_its_condition():
    script = "holds 0 enter step instant early leave holds 1"
    assert triggered(f"{script} {STEP} {STEP}") == FIRED


def test_the_program_can_arm_it_again_and_arm_others():
    other = "enter other instant too leave"
    assert triggered(f"{other} {STEP} arm unknown arm step {STEP} {STEP} arm other {other}") == (
        f"{FIRED} {FIRED} B:other i:too E:other")


def test_without_the_setting_everything_is_recorded():
    drive(STEP)
    assert outline() == "i:work i:between"


def test_regions_nest_and_pauses_still_hold():
    assert triggered("enter a enter b leave instant x pause instant y resume leave instant z",
                     "a, b") == "B:a B:b E:b i:x E:a"
    assert "not paused" in only_warning(drive(f"resume {STEP}", PFWTRACE_TRIGGER="step"))
    assert outline() == FIRED


def test_spans_cut_by_the_edges_are_whole_or_absent():
    assert triggered("begin early c enter step int n 1 end early begin late c leave end late") == (
        "B:step B:late E:step E:late")
    assert merge().counts["spans"] == 2


@pytest.mark.parametrize("name, number", [
    ("USR1", signal.SIGUSR1), ("sigrtmin+2", signal.SIGRTMIN + 2),
    (int(signal.SIGHUP), signal.SIGHUP)])
def test_a_signal_arms_the_named_ones_again(name, number):
    script = f"{STEP} enter other leave {STEP} raise {number:d} enter other leave {STEP} {STEP}"
    assert triggered(script, PFWTRACE_TRIGGER_SIGNAL=name) == f"{FIRED} {FIRED}"


def test_with_only_a_signal_nothing_is_recorded_until_it_comes():
    process = start(program("driver"), *f"{STEP} flush wait_for_input {STEP} {STEP}".split(),
                    PFWTRACE_TRIGGER_SIGNAL="USR2")
    process.stdout.readline()
    process.send_signal(signal.SIGUSR2)
    assert process.communicate("\n") == ("", "") and process.returncode == 0
    assert outline() == FIRED


def test_a_rank_that_does_not_record_survives_the_signal():
    drive(f"{STEP} raise {signal.SIGUSR1:d}", PFWTRACE_TRIGGER_SIGNAL="USR1", PFWTRACE_RANKS=0,
          PFWTRACE_RANK=1, PFWTRACE_SIZE=2)


def test_a_misspelt_name_is_explained():
    warning = only_warning(drive(STEP, PFWTRACE_TRIGGER="stpe"))
    assert "stpe" in warning and "one called step" in warning and outline() == ""


def test_one_thread_fires_it_and_all_record():
    assert run(program("inside"), "race", PFWTRACE_TRIGGER="race").stdout == "200\n"
    merged = merge()
    names = ["race", "cut by the edge", "round"]
    assert [len(merged.named(name)) for name in names] == [200, 800, 0]
    assert not any("args" in span and "unfinished" in span["args"] for span in merged.spans)


def test_a_thread_that_ends_inside_the_region_leaves_it():
    run(program("inside"), "exit_inside", PFWTRACE_TRIGGER="step")
    assert outline() == "B:step"


def test_a_forked_child_leaves_the_region_too():
    assert triggered("enter step fork leave instant child exit leave") == "B:step E:step"
    assert merge().named("child") == []


@needs_mpi
def test_messages_cut_by_the_edges_get_no_arrow_and_the_rest_get_the_right_one():
    sends = "mpi_send 1 enter step mpi_send 2 mpi_send 3 leave mpi_send 4"
    receives = "mpi_receive mpi_receive enter step mpi_receive mpi_receive leave"
    sender, receiver = ([program("driver_mpi"), "mpi_init", *script.split(), "mpi_finalize"]
                        for script in (sends, receives))
    run(MPIRUN, "-n", 1, *sender, ":", "-n", 1, *receiver, PFWTRACE_TRIGGER="step",
        LSAN_OPTIONS="detect_leaks=0")
    merged = merge()
    assert merged.routes() == [(0, 1, 3)] and len(merged.calls(0) + merged.calls(1)) == 4


def test_the_meter_keeps_to_its_bounds():
    too_late, afresh, seconds, share, expected, too_soon = map(
        float, run(program("inside"), "meters").stdout.split())
    assert too_late < 0 and too_soon < 0 and afresh >= 0 and seconds >= 0.499
    assert share == pytest.approx(expected, rel=0.2)


def test_the_example_traces_one_busy_step():
    run(BUILD / "examples/busy_step", 0.1, PFWTRACE_TRIGGER="step")
    assert outline() == "B:step B:advance B:compute E:compute E:advance E:step"


@pytest.mark.parametrize("ending", ["exit", pytest.param("pthread_exit", marks=not_sanitized)])
def test_samples_become_counters_and_do_not_keep_the_process_alive(ending):
    drive(f"instant a sleep_ms 200 {ending}", PFWTRACE_SAMPLE="10ms")
    merged = merge("--strict")
    cpu, memory = ([next(iter(event["args"].values())) for event in merged.named(name)]
                   for name in ("cpu_percent", "resident_bytes"))
    assert len(cpu) >= 3 and 0 <= min(cpu) < 50
    assert len(memory) == len(cpu) + 1 and all(1e5 < value < 1e10 for value in memory)
