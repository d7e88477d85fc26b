"""Pieces of C++ that several generated files share."""

import json
from collections.abc import Iterable, Mapping

from ..schema import Form, Operator, Overload

BANNER = "// Generated from the schemas and manifests. Do not edit.\n"


def literal(value: object) -> str:
    if value is None:
        return "std::nullopt"
    if isinstance(value, list):
        return "{" + ", ".join(map(literal, value)) + "}"
    return json.dumps(value)


def header_of(operator: Operator) -> str:
    return f"infini/ops/operators/{operator.name}.h"


def includes(headers: Iterable[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def in_namespace(name: str, body: str) -> str:
    opening = f"namespace {name}".strip()
    return f"{opening} {{\n\n{body.strip()}\n\n}}  // {opening}\n"


def args_value(operator: Operator, form: Form, overload: Overload, given: Mapping[str, str]) -> str:
    """The form's `Args`, from an expression for each of the overload's parameters."""
    members = [
        given.get(parameter.name) or literal(overload.fills.get(parameter.name))
        for parameter in form.signature.parameters
    ]
    return f"{operator.args_struct(form)}{{{', '.join(members)}}}"
