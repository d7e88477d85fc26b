"""Describes every overload of the ATen functions that are asked about."""

import json
import math
import sys
from typing import Any

import torch


def is_literal(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(each, int) for each in value)
    return isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))


def describe(name: str, schema: Any) -> dict[str, object]:
    parameters = [
        {
            "name": each.name,
            "type": str(each.real_type),
            "out": each.is_out,
            "default": each.default_value if is_literal(each.default_value) else None,
            "written": bool(each.alias_info and each.alias_info.is_write),
        }
        for each in schema.arguments
    ]
    return {"name": name, "overload": schema.overload_name, "parameters": parameters}


schemas_of = torch._C._jit_get_schemas_for_operator
answer = {
    name: [describe(name, each) for each in schemas_of(f"aten::{name}")]
    for name in json.load(sys.stdin)
}
print(json.dumps(answer))
