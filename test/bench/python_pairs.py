"""Usage: python_pairs.py MODE COUNT. Records COUNT pairs in the way of the function named MODE."""

import json
import logging
import os
import sys
import threading
import time

import pfwtrace
from pfwtrace import perftrace


def baseline(count: int) -> None:
    logger = logging.getLogger("trace")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.FileHandler("baseline.pfw"))
    pid, tid = os.getpid(), threading.get_native_id()
    for _ in range(count):
        for phase in "BE":
            logger.info(json.dumps({"name": "compute_forces", "cat": "solver", "pid": pid,
                                    "tid": tid, "ts": time.time() * 1e6, "ph": phase}))


def calls(count: int) -> None:
    for _ in range(count):
        perftrace.event_start("compute_forces", "solver")
        perftrace.event_stop("compute_forces", "solver")


def block(count: int) -> None:
    for _ in range(count):
        with pfwtrace.span("compute_forces", "solver"):
            pass


def decorator(count: int) -> None:
    @perftrace.event_logging
    def compute_forces() -> None:
        pass

    for _ in range(count):
        compute_forces()


globals()[sys.argv[1]](int(sys.argv[2]))
