"""The method of timing."""

import statistics
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import torch

from infiniops.bench.case import DEVICE, OURS, Call, Case, on_gpu

_ROTATED_BYTES = 400e6
_FEWEST_GRAPH_CALLS = 20
_MOST_CALLS = 100
_ROUNDS = 9
_ROUND_SECONDS = 0.03

Timer = Callable[[], float]  # Runs one round, and returns the seconds for each call.


@dataclass
class Timings:
    seconds: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    probe_seconds: list[float] = field(default_factory=list)


def _graph_timer(calls: Sequence[Call], fewest_calls: int) -> Timer:
    count = max(len(calls), fewest_calls)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for index in range(count):
            calls[index % len(calls)]()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def replay() -> float:
        graph.replay()  # Keeps the device busy while the timed replay is launched.
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000 / count

    return replay


def _clock_timer(calls: Sequence[Call], waits: bool) -> Timer:
    synchronize = torch.cuda.synchronize if on_gpu() else torch.cpu.synchronize

    def run(repeats: int) -> float:
        series = list(calls) * repeats
        synchronize()
        start = time.perf_counter()
        for call in series:
            call()
        if waits:
            synchronize()
        return (time.perf_counter() - start) / len(series)

    if on_gpu():
        run(3)  # Graphs are captured in the first few calls.
    # Past some hundreds of launches, the host would wait for the device's queue.
    repeats = min(max(round(_ROUND_SECONDS / run(1) / len(calls)), 1), 500)
    return lambda: run(repeats)


def measure(
    case: Case,
    skipped_peers: Collection[str] = (),
    probes: Sequence[Call] = (),
    fewest_graph_calls: int = _FEWEST_GRAPH_CALLS,
) -> Timings:
    """The median of several rounds, in which the contenders and the probes take turns."""
    set_count = min(round(_ROTATED_BYTES / case.footprint), _MOST_CALLS) if case.footprint else 1
    with torch.device(DEVICE.get()):
        sets = [case.prepare() for _ in range(max(set_count, 1))]
    timings = Timings()
    timers: dict[str, Timer] = {}
    for name in (name for name in sets[0] if name not in skipped_peers):
        calls = [contenders[name] for contenders in sets]
        try:
            for call in calls:
                call()
            if on_gpu() and case.clock == "graph":
                timers[name] = _graph_timer(calls, fewest_graph_calls)
            else:
                timers[name] = _clock_timer(calls, waits=case.clock != "host")
        except Exception as error:  # A peer may fail in any way; that is a result too.
            if name == OURS:
                raise
            timings.failures[name] = f"{type(error).__name__}: {error}".splitlines()[0]
    turns = [*timers.values(), *(_clock_timer([probe], waits=True) for probe in probes)]
    rounds = [[timer() for timer in turns] for _ in range(_ROUNDS)]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    timings.seconds = dict(zip(timers, medians, strict=False))
    timings.probe_seconds = medians[len(timers) :]
    return timings
