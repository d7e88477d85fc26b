"""Loads libraries into torch, and says what they register under a schema's name."""

import ctypes
import json
import sys
from typing import Any

import torch

question = json.load(sys.stdin)
for path in reversed(question["libraries"]):
    ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
internals: Any = torch._C
wanted, *others = map(internals.parse_schema, question["schemas"])
answer = {
    "wanted": list(map(str, [wanted, *others])),
    "found": "no such operator",
    "has_kernel": False,
}
for schema in internals._jit_get_schemas_for_operator(wanted.name):
    if schema.overload_name == wanted.overload_name:
        name = f"{schema.name}.{schema.overload_name}".rstrip(".")
        has_kernel = internals._dispatch_has_kernel_for_dispatch_key(name, question["key"])
        answer |= {"found": str(schema), "has_kernel": has_kernel}
print(json.dumps(answer))
