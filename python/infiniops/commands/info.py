"""`infiniops info`."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from infini import ops
from infini.ops import _core
from infiniops.tables import format_table


def run(options: argparse.Namespace) -> None:
    if options.cmake_dir:
        return print(Path(_core.__file__).parent / "lib" / "cmake" / "InfiniOps")
    print(f"InfiniOps {ops.__version__}\n")
    print(format_table(["device", "description"], _core.devices()), end="\n\n")
    names = [function.__name__ for _, function, *_ in _core.operators()]
    print(_each_operator(names) if options.all else _each_slot(names))
    if _core.providers():
        print(f"\n{_providers(by_package=not options.all)}")
    if not options.all:
        print(f"\n`infiniops info --all` lists the {len(names)} operators.")


def _each_operator(names: list[str]) -> str:
    platforms = _core.platforms()
    rows = [
        [name, *(" ".join(map(str, _core.active_slots(name, each))) or "-" for each in platforms)]
        for name in names
    ]
    return format_table(["operator", *(f"slots on {each}" for each in platforms)], rows)


def _each_slot(names: list[str]) -> str:
    counts = {
        platform: Counter(slot for name in names for slot in _core.active_slots(name, platform))
        for platform in _core.platforms()
    }
    slots = sorted(set().union(*counts.values()))
    rows = [[platform, *(str(each[slot]) for slot in slots)] for platform, each in counts.items()]
    return format_table(["operators on", *(f"slot {slot}" for slot in slots)], rows)


def _providers(*, by_package: bool) -> str:
    rows = [[str(cell) for cell in row] for row in _core.providers()]
    if by_package:
        served = defaultdict(list)
        for operator, *provider in rows:
            served[tuple(provider)].append(operator)
        rows = [
            [operators[0] if len(operators) == 1 else f"{len(operators)} operators", *provider]
            for provider, operators in served.items()
        ]
    return format_table(["operator", "platform", "slot", "package", "version"], rows)
