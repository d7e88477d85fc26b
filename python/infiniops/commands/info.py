"""`infiniops info`."""

import argparse
from pathlib import Path

from infini import ops
from infini.ops import _core
from infiniops.tables import format_table


def run(options: argparse.Namespace) -> None:
    if options.cmake_dir:
        return print(Path(_core.__file__).parent / "lib" / "cmake" / "InfiniOps")
    print(f"InfiniOps {ops.__version__}\n")
    print(format_table(["device", "description"], _core.devices()), end="\n\n")
    platforms = _core.platforms()
    rows = [
        [name, *(" ".join(map(str, _core.active_slots(name, each))) or "-" for each in platforms)]
        for name in (function.__name__ for _, function, *_ in _core.operators())
    ]
    print(format_table(["operator", *(f"slots on {each}" for each in platforms)], rows))
    if providers := [[str(cell) for cell in row] for row in _core.providers()]:
        print(
            f"\n{format_table(['operator', 'platform', 'slot', 'package', 'version'], providers)}"
        )
