"""A training loop in outline, traced from Python. It uses mpi4py if that is installed.

    python3 train.py && pfwtrace report
    mpirun -n 2 pfwtrace run python3 train.py    # with its MPI calls
    PFWTRACE_TRIGGER=epoch python3 train.py      # only the first epoch after the warm-up
"""

import importlib
import importlib.util
import time

import pfwtrace
from pfwtrace import perftrace

world = None
if importlib.util.find_spec("mpi4py"):
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD


class Reader:
    @perftrace.event_logging
    def next(self) -> list[float]:
        start = time.time()
        time.sleep(0.002)
        perftrace.event_complete("read", "io", start, time.time() - start)
        return [i / 1000 for i in range(1000)]


def forward(batch: list[float], weight: float) -> list[float]:
    return [weight * x for x in batch]


def backward(batch: list[float], guesses: list[float]) -> float:
    return sum([(guess - 3 * x) * x for x, guess in zip(batch, guesses)]) / len(batch)


@pfwtrace.profile(count=10)
def step(batch: list[float], weight: float) -> float:
    gradient = backward(batch, forward(batch, weight))
    if world:
        gradient = world.allreduce(gradient) / world.size
    return weight - gradient


def main() -> None:
    reader = Reader()
    weight = 0.0
    trigger = pfwtrace.Trigger("epoch", lambda: epoch > 0)

    for epoch in range(4):
        with trigger, pfwtrace.span("train", "model", epoch=epoch):
            for _ in range(5):
                weight = step(reader.next(), weight)
                pfwtrace.counter("weight", weight)
    print(f"the weight is {weight:.2f}")


if __name__ == "__main__":
    main()
