"""`infiniops bench`."""

import argparse
import dataclasses
import importlib.util
import json

from infiniops.devices import choose_device
from infiniops.errors import UsageError


def run(options: argparse.Namespace) -> None:
    if importlib.util.find_spec("torch") is None:
        raise UsageError("the benchmarks need torch: pip install torch")
    from infiniops.bench import chart, report, suites
    from infiniops.bench.case import DEVICE

    device = choose_device(options.device)
    DEVICE.set(device)
    cases = suites.cpu_cases() if device == "cpu" else suites.gpu_cases()
    chosen = [case for case in cases if any(text in case.name for text in options.filter or [""])]
    if not chosen:
        raise UsageError("--filter matches none of: " + "; ".join(case.name for case in cases))
    for flag, path in (("--json", options.json), ("--chart", options.chart)):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise UsageError(f"{flag} must name a file in a folder that exists, got {path}")

    results = report.run_cases(chosen, device, options.skip_peers)
    as_json = json.dumps(dataclasses.asdict(results), indent=2)
    to_stdout = str(options.json) == "-"
    print(as_json if to_stdout else report.format_report(results))
    if options.json and not to_stdout:
        options.json.write_text(as_json + "\n")
    if options.chart:
        options.chart.write_text(chart.draw_chart(results))
