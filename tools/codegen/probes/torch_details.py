"""Describes the installed torch, and the parameters of the ATen functions that are asked about."""

import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

import torch


def parameters(name: str) -> dict[str, bool] | None:
    """For each parameter, whether a call must give it."""
    base, _, overload = name.partition(".")
    try:
        schema: Any = torch._C._get_schema(f"aten::{base}", overload)
    except RuntimeError:
        return None
    return {each.name: not each.has_default_value() for each in schema.arguments}


question = json.load(sys.stdin)
specs = filter(None, map(importlib.util.find_spec, question["extensions"]))
answer = {
    "version": str(torch.__version__),
    "folder": str(Path(torch.__file__).parent),
    "cxx11_abi": bool(torch._C._GLIBCXX_USE_CXX11_ABI),
    "functions": {name: parameters(name) for name in question["functions"]},
    "extensions": {spec.name: str(Path(spec.origin).parent) for spec in specs if spec.origin},
}
print(json.dumps(answer))
