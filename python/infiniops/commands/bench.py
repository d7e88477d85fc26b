"""`infiniops bench`."""

import argparse
import dataclasses
import importlib.util
import json
from typing import TYPE_CHECKING

from infiniops.devices import choose_device
from infiniops.errors import UsageError

if TYPE_CHECKING:
    from infiniops.bench.case import Case


def run(options: argparse.Namespace) -> None:
    if importlib.util.find_spec("torch") is None:
        raise UsageError("the benchmarks need torch: pip install torch")
    import torch

    from infiniops.bench.case import DEVICE

    device = choose_device(options.device)
    DEVICE.set(device)
    if device != "cpu":
        torch.cuda.set_device(device)
    files = {"--json": options.json, "--chart": options.chart, "--ops-json": options.ops_json}
    if options.list:
        if any(files.values()):
            raise UsageError("--list times nothing, so it has no --json, --chart or --ops-json")
        return print(*(case.name for case in _chosen_cases(options, device)), sep="\n")
    for flag, path in files.items():
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise UsageError(f"{flag} must name a file in a folder that exists, got {path}")
    (_choose_slots if options.ops_json else _compare_with_peers)(options, device)


def _choose_slots(options: argparse.Namespace, device: str) -> None:
    from infiniops.bench import slots

    if options.json or options.chart:
        raise UsageError("--ops-json times slots, not peers, so it has no --json or --chart")
    selection = slots.choose_slots(device, options.filter or [""])
    if options.filter and all(each["implementations"] == "all" for each in selection.values()):
        raise UsageError("--filter matches no operator that has a choice of slots")
    lines = (f"  {json.dumps(name)}: {json.dumps(wish)}" for name, wish in selection.items())
    options.ops_json.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _chosen_cases(options: argparse.Namespace, device: str) -> list["Case"]:
    from infiniops.bench import suites

    cases = suites.cpu_cases() if device == "cpu" else suites.gpu_cases()
    texts = options.filter or [""]
    chosen = [
        case for case in cases if any(text in case.name or text == case.operator for text in texts)
    ]
    if not chosen:
        raise UsageError("--filter matches none of the cases; --list alone prints their names")
    return chosen


def _compare_with_peers(options: argparse.Namespace, device: str) -> None:
    from infiniops.bench import chart, report

    results = report.run_cases(_chosen_cases(options, device), device, options.skip_peers)
    as_json = json.dumps(dataclasses.asdict(results), indent=2)
    to_stdout = str(options.json) == "-"
    print(as_json if to_stdout else report.format_report(results))
    if options.json and not to_stdout:
        options.json.write_text(as_json + "\n")
    if options.chart:
        options.chart.write_text(chart.draw_chart(results))
