"""Running cases, and showing the results."""

import gc
import os
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, on_gpu
from infiniops.bench.ceilings import measure_with_ceiling
from infiniops.devices import present_devices
from infiniops.tables import format_table


@dataclass(frozen=True)
class Result:
    name: str
    microseconds: dict[str, float]
    failures: dict[str, str]
    ceiling: str | None
    rate: float | None  # Ours, in bytes or operations a second.
    share_of_ceiling: float | None


@dataclass
class Report:
    device: str
    versions: dict[str, str]
    ceilings: dict[str, float] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Why, by the case's name.


def _lack_of_memory(case: Case) -> str | None:
    if not case.least_memory:
        return None
    gc.collect()  # An earlier case's model may be in a cycle.
    if on_gpu():
        torch.cuda.empty_cache()
        available = torch.cuda.mem_get_info()[0]
    else:
        available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if available >= case.least_memory:
        return None
    return f"it needs {case.least_memory / 1e9:.1f} GB of memory, and has {available / 1e9:.1f}"


def run_cases(cases: Sequence[Case], device: str, skipped_peers: Collection[str]) -> Report:
    description = present_devices()[device]
    report = Report(
        f"{device} ({description})", {OURS: ops.__version__, "torch": str(torch.__version__)}
    )
    torch.manual_seed(0)
    with torch.no_grad():
        for number, case in enumerate(cases, 1):
            print(f"[{number}/{len(cases)}] {case.name}", file=sys.stderr, flush=True)
            if reason := _lack_of_memory(case):
                report.skipped[case.name] = reason
                continue
            timings, ceiling = measure_with_ceiling(case, skipped_peers)
            rate = share = None
            if case.ceiling and ceiling:
                rate = case.amount / timings.seconds[OURS]
                share = rate / ceiling
                report.ceilings[case.ceiling] = max(ceiling, report.ceilings.get(case.ceiling, 0))
            times = {name: seconds * 1e6 for name, seconds in timings.seconds.items()}
            report.results.append(
                Result(case.name, times, timings.failures, case.ceiling, rate, share)
            )
    return report


def format_time(microseconds: float) -> str:
    return f"{microseconds:.3g}" if microseconds < 100 else f"{microseconds:,.0f}"


def _rate(rate: float, ceiling: str) -> str:
    unit = "FLOP/s" if ceiling == "compute" else "B/s"
    return f"{rate / 1e12:.3g} T{unit}" if rate >= 999.5e9 else f"{rate / 1e9:.3g} G{unit}"


def _row(result: Result) -> list[str]:
    ours = result.microseconds[OURS]
    peers = {name: time for name, time in result.microseconds.items() if name != OURS}
    cells = [f"{name} {format_time(time)}" for name, time in peers.items()]
    cells += [f"{name} failed" for name in result.failures]
    speedup = f"{min(peers.values()) / ours:.2f}x" if peers else ""
    rate = share = ""
    if result.ceiling and result.rate:
        rate = _rate(result.rate, result.ceiling)
        share = f"{result.share_of_ceiling:.0%} of {result.ceiling}"
    return [result.name, format_time(ours), ", ".join(cells), speedup, rate, share]


def format_report(report: Report) -> str:
    header = ["case", "ours, us", "peers, us", "over best peer", "our rate", "ceiling"]
    ceilings = ", ".join(f"{name} {_rate(rate, name)}" for name, rate in report.ceilings.items())
    lines = [
        f"{report.device}, torch {report.versions['torch']}. Ceilings: {ceilings or 'none'}.",
        "",
        format_table(header, [_row(result) for result in report.results]),
    ]
    for result in report.results:
        lines += [f"{result.name}: {peer}: {cause}" for peer, cause in result.failures.items()]
    lines += [f"{name}: skipped: {reason}" for name, reason in report.skipped.items()]
    return "\n".join(lines)
