"""The Python stub. Its overloads take the calls that the bindings take, and no others."""

import keyword
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ..schema import Operator
from ..selection import Selection
from ..signature import Parameter

_KEYWORDS = [
    "stream: _Int | None = None",
    "implementation_index: _Int | None = None",
    "workspace: Tensor | None = None",
]

_PRELUDE = """\
# Generated from the schemas and manifests. Do not edit.
# A scalar and a tensor overload may overlap, since tensors are duck-typed.
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override"

from collections.abc import Sequence
from typing import Any as _Any
from typing import overload

from infini.ops._prepared import PreparedOperator
from infini.ops._types import Bool as _Bool
from infini.ops._types import DataType as DataType
from infini.ops._types import Float as _Float
from infini.ops._types import Int as _Int
from infini.ops._types import Tensor as Tensor

__version__: str

def get_num_threads() -> int: ...
def set_num_threads(count: int) -> None: ...
def register_with_torch() -> None: ...
"""


def emit(selection: Selection) -> dict[str, str]:
    stubs = "".join(_operator(selected.operator) for selected in selection.operators)
    return {"python/__init__.pyi": _PRELUDE + stubs}


def _may_be_left_out(parameter: Parameter) -> bool:
    return parameter.optional or parameter.default is not None


def _declare(parameter: Parameter, with_default: bool = True) -> str:
    name = f"{parameter.name}_" if keyword.iskeyword(parameter.name) else parameter.name
    hint = re.sub(r"\b(bool|int|float)\b", lambda each: f"_{each[0].title()}", parameter.kind.hint)
    if parameter.type == "int[]":
        hint += " | _Int"
    declared = f"{name}: {hint} | None" if parameter.optional else f"{name}: {hint}"
    if with_default and _may_be_left_out(parameter):
        return f"{declared} = {parameter.default!r}"
    return declared


def _positional(parameters: Sequence[Parameter]) -> list[str]:
    """Python's syntax allows defaults only after the last required parameter."""
    last = max((i for i, each in enumerate(parameters) if not _may_be_left_out(each)), default=-1)
    return [_declare(each, with_default=i > last) for i, each in enumerate(parameters)]


def _parameter_lists(parameters: Sequence[Parameter]) -> Iterator[str]:
    """A required parameter goes by name if one before it is left out."""
    cuts = [
        i
        for i in range(1, len(parameters))
        if _may_be_left_out(parameters[i - 1]) and not _may_be_left_out(parameters[i])
    ]
    for cut in [*cuts, len(parameters)]:
        positional = _positional(parameters[:cut])
        unnameable = [i for i, each in enumerate(parameters[:cut]) if keyword.iskeyword(each.name)]
        if unnameable:
            positional.insert(unnameable[-1] + 1, "/")
        yield ", ".join([*positional, "*", *map(_declare, parameters[cut:]), *_KEYWORDS])


def _returning(parameters: Sequence[Parameter]) -> Iterator[str]:
    inputs = [each for each in parameters if not each.output]
    nones = ", ".join(f"{each.name}: None = None" for each in parameters if each.output)
    *by_name, by_position = _parameter_lists(inputs)
    yield from (each.replace(", *", f", *, {nones}") for each in by_name)
    yield by_position.replace(", *", f", {nones}, *")


def _signatures(operator: Operator) -> Iterator[str]:
    for form, overload in operator.overloads():
        if form.infers_outputs and overload.signature.outputs:
            yield from (f"({each}) -> _Any" for each in _returning(overload.signature.parameters))
    for _, overload in operator.overloads():
        yield from (f"({each}) -> None" for each in _parameter_lists(overload.signature.parameters))


def _overloaded(name: str, signatures: Iterable[str], body: str) -> str:
    distinct = list(dict.fromkeys(signatures))
    decorator = "@overload\n" if len(distinct) > 1 else ""
    return "".join(f"{decorator}def {name}{each}:{body}\n" for each in distinct)


def _operator(operator: Operator) -> str:
    doc = textwrap.indent(f'\n"""{operator.doc}"""', "    ")
    prepared = [
        f"(self, {each}) -> None"
        for _, overload in operator.overloads()
        for each in _parameter_lists(overload.signature.parameters)
    ]
    methods = "".join(_overloaded(name, prepared, " ...") for name in ("__init__", "__call__"))
    return f"""
{_overloaded(operator.name, _signatures(operator), doc)}
class {operator.python_class}(PreparedOperator):
{textwrap.indent(methods, "    ")}"""
