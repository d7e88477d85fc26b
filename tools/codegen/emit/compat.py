"""The header names and symbols that the original's callers use."""

from ..schema import Operator
from ..selection import Selection
from . import cpp

_SHORT_NAMES = ("config", "data_type", "device", "handle", "operator", "runtime", "tensor")


def emit(selection: Selection) -> dict[str, str]:
    operators = [selected.operator for selected in selection.operators]
    files = {f"{name}.h": _forward("infini/ops/runtime.h") for name in _SHORT_NAMES}
    files |= {f"base/{each.name}.h": _forward(cpp.header_of(each)) for each in operators}
    hand_written = [each for each in operators if each.forms[0].has_rules]
    makers = cpp.source_file(
        ["infini/ops/operator.h", *map(cpp.header_of, hand_written)],
        "".join(map(_makers, hand_written)),
        "infini::ops::generated_dispatch",
    )
    return {f"short_names/{name}": text for name, text in files.items()} | {"src/makers.cc": makers}


def _forward(header: str) -> str:
    return f"{cpp.BANNER}#pragma once\n\n{cpp.includes(['infini/ops/compat.h', header])}"


def _makers(operator: Operator) -> str:
    """Callers declare these themselves, so the parameters' types are the original's."""
    text = ""
    for _, overload in operator.overloads():
        parameters = overload.signature.parameters
        declared = ", ".join(f"{each.owner_type} {each.name}" for each in parameters)
        names = ", ".join(each.name for each in parameters)
        text += f"""\
INFINI_OPS_API std::unique_ptr<Operator<{operator.qualified_class}>> Make{operator.python_class}(
    const Config& config, {declared}) {{
  return {operator.qualified_class}::Make(config, {names});
}}
"""
    return text
