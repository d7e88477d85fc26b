"""ATen functions beyond schema/aten.yaml, which a selection names and the installed torch has."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from . import target

_TYPES = {
    "Tensor": "Tensor",
    "bool": "bool",
    "int": "int",
    "float": "float",
    "number": "Scalar",
    "str": "str",
    "ScalarType": "ScalarType",
    "List[int]": "int[]",
    "List[float]": "float[]",
    "List[Tensor]": "Tensor[]",
    "List[Optional[Tensor]]": "Tensor?[]",
}
# These are left to their defaults.
_HIDDEN = {f"Optional[{each}]" for each in ("Generator", "MemoryFormat", "Layout", "Device")}


def look_up(names: Collection[str]) -> dict[str, list[str]]:
    """For each name that torch knows, the overloads that we can call, as aten.yaml spells them."""
    spellings = {name: re.sub("^internal_", "_", name) for name in names}
    asked = {name: each for name, each in spellings.items() if re.fullmatch(r"\w+", each, re.ASCII)}
    schemas = target.probe(
        "aten_schemas", sorted(asked.values()), "this build needs torch, but importing it failed"
    )
    found = {}
    for name, spelling in asked.items():
        if schemas[spelling]:
            # C++ cannot tell overloads of equal types apart, so the first serves.
            by_types = dict(filter(None, map(_overload, reversed(schemas[spelling]))))
            found[name] = list(by_types.values())
    return found


def _overload(schema: Mapping[str, Any]) -> tuple[tuple[str, ...], str] | None:
    """Its types, and its signature."""
    parameters = [each for each in schema["parameters"] if each["type"] not in _HIDDEN]
    types = [_type(each) for each in parameters]
    is_in_place = re.search("[^_]_$", schema["name"])
    if (
        "" in types
        or "name" in schema["overload"].lower()  # A `Dimname` shows as `str`.
        or any(each["name"] == "workspace" for each in parameters)  # Python's keyword hides it.
        or not (types and types[0].startswith("Tensor"))
        or not any(each["written" if is_in_place else "out"] for each in parameters)
    ):
        return None
    inputs: list[str] = []
    outputs: list[str] = []
    for each, type_ in zip(parameters, types, strict=True):
        has_default = each["default"] is not None and not type_.startswith("ScalarType")
        default = f"={each['default']!r}" if has_default else ""
        (outputs if each["out"] else inputs).append(f"{type_} {each['name']}{default}")
    text = f"{schema['name']}.{schema['overload']}".rstrip(".") + f"({', '.join(inputs)})"
    in_cpp = (re.sub(r"^Scalar\b", "float", each).replace("!", "") for each in types)
    key = sorted(in_cpp, key=lambda each: not each.startswith("Tensor"))
    return tuple(key), f"{text} -> {', '.join(outputs)}" if outputs else text


def _type(parameter: Mapping[str, Any]) -> str:
    """Empty if we have no such type."""
    inner = re.fullmatch(r"Optional\[(.+)\]", parameter["type"])
    type_ = _TYPES.get(inner[1] if inner else parameter["type"])
    if type_ is None or (parameter["written"] and type_ != "Tensor"):
        return ""
    return type_ + "!" * (parameter["written"] and not parameter["out"]) + "?" * bool(inner)
