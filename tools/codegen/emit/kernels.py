"""How generated code names our own kernels."""

from collections.abc import Sequence

from ..implementations import Implementation
from ..platforms import CUDA
from . import cpp

_ENTRY_HEADERS = {"cpu": "native/cpu/isa.h"} | dict.fromkeys(CUDA, "native/cuda/device_guard.h")


def entry_headers(platforms: Sequence[str]) -> list[str]:
    return [_ENTRY_HEADERS[platform] for platform in platforms if platform in _ENTRY_HEADERS]


def declarations(implementation: Implementation, args: str, isas: Sequence[str]) -> str:
    symbols = _symbols(implementation, isas) if implementation.backend == "native" else []
    return "".join(
        cpp.declare(each, f"void {{}}(const Context&, const {args}&)") for each in symbols
    )


def native(implementation: Implementation, args: str, isas: Sequence[str]) -> str:
    if "{isa}" in implementation.symbol:
        return f"cpu::ForIsa<{args}, {', '.join(_symbols(implementation, isas))}>"
    if implementation.platform in CUDA:
        return f"cuda::OnDevice<{args}, {implementation.symbol}>"
    return implementation.symbol


def _symbols(implementation: Implementation, isas: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(implementation.symbol.format(isa=isa) for isa in isas))
