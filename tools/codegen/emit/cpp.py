"""Pieces of C++ that several generated files share."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..schema import Form, Operator, Overload

BANNER = "// Generated from the schemas and manifests. Do not edit.\n"


def literal(value: object) -> str:
    if value is None:
        return "std::nullopt"
    if isinstance(value, list):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, Path):
        value = str(value)
    return json.dumps(value, ensure_ascii=False)


def header_of(operator: Operator) -> str:
    return f"infini/ops/operators/{operator.name}.h"


def includes(headers: Iterable[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def in_namespace(name: str, body: str) -> str:
    opening = f"namespace {name}".strip()
    return f"{opening} {{\n\n{body.strip()}\n\n}}  // {opening}\n"


def source_file(headers: Iterable[str], body: str, namespace: str = "infini::ops") -> str:
    return f"{BANNER}\n{includes(headers)}\n{in_namespace(namespace, body)}"


def declare(symbol: str, pattern: str) -> str:
    """`pattern` is a declaration with `{}` for the name."""
    namespace, _, name = symbol.rpartition("::")
    return f"namespace {namespace} {{ {pattern.format(name)}; }}\n"


def args_value(operator: Operator, form: Form, overload: Overload, given: Mapping[str, str]) -> str:
    """The form's `Args`, from an expression for each of the overload's parameters."""
    members = [
        given.get(parameter.name) or literal(overload.fills.get(parameter.name))
        for parameter in form.signature.parameters
    ]
    return f"{operator.args_struct(form)}{{{', '.join(members)}}}"
