"""Pieces of C++ that several generated files share."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..schema import Form, Operator, Overload
from ..signature import Parameter

BANNER = "// Generated from the schemas and manifests. Do not edit.\n"


def literal(value: object) -> str:
    if value is None:
        return "std::nullopt"
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, Path):
        value = str(value)
    return json.dumps(value, ensure_ascii=False)


def default_of(parameter: Parameter) -> str:
    value = literal(parameter.default)
    return tensor_of(parameter, value) if parameter.kind.number else value


def tensor_of(parameter: Parameter, tensor_or_number: str) -> str:
    tensor = f"detail::TensorOf<{parameter.kind.number}>({tensor_or_number})"
    return tensor if parameter.may_be_absent else f"*{tensor}"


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
        default_of(each) if each.name in overload.fills else given.get(each.name, literal(None))
        for each in form.signature.parameters
    ]
    return f"{operator.args_struct(form)}{{{', '.join(members)}}}"
