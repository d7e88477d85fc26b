"""The Python stub, and the same signatures as text for docstrings and errors."""

import keyword
import textwrap
from collections.abc import Iterator, Sequence

from ..schema import Operator
from ..selection import Selection
from ..signature import Parameter, Signature

_KEYWORDS = "*, stream: int | None = None, implementation_index: int | None = None"

_PRELUDE = """\
# Generated from the schemas and manifests. Do not edit.
# A scalar and a tensor overload may overlap, since tensors are duck-typed.
# mypy: disable-error-code="overload-overlap, overload-cannot-match"

from collections.abc import Sequence
from typing import Any as _Any
from typing import Protocol, TypeAlias, overload

from infini.ops._prepared import PreparedOperator

class _ExportsDLPack(Protocol):
    def __dlpack_device__(self) -> _Any: ...

class _HasDataPointer(Protocol):
    def data_ptr(self) -> int: ...

Tensor: TypeAlias = _ExportsDLPack | _HasDataPointer
DataType: TypeAlias = object

__version__: str

def get_num_threads() -> int: ...
def set_num_threads(count: int) -> None: ...
def register_with_torch() -> None: ...
"""


def emit(selection: Selection) -> dict[str, str]:
    stubs = "".join(_operator(selected.operator) for selected in selection.operators)
    return {"python/__init__.pyi": _PRELUDE + stubs}


def describe(signature: Signature) -> str:
    return f"{signature.name}({', '.join(map(_declare, signature.parameters))})"


def docstring(operator: Operator) -> str:
    signatures = [describe(overload.signature) for _, overload in operator.overloads()]
    return "\n".join([*signatures, "", operator.doc])


def _declare(parameter: Parameter) -> str:
    declared = f"{parameter.name}: {parameter.kind.hint}"
    if parameter.optional:
        return f"{declared} | None = None"
    return declared if parameter.default is None else f"{declared} = {parameter.default}"


def _declare_all(parameters: Sequence[Parameter]) -> str:
    """Python's syntax wants a default after a default, and no keyword as a name."""
    declarations: list[str] = []
    for parameter in parameters:
        declared = ("_" if keyword.iskeyword(parameter.name) else "") + _declare(parameter)
        needs_default = bool(declarations) and "=" in declarations[-1] and "=" not in declared
        declarations.append(f"{declared} = ..." if needs_default else declared)
    return ", ".join([*declarations, _KEYWORDS])


def _signatures(operator: Operator) -> Iterator[str]:
    for form, overload in operator.overloads():
        if form.infers_outputs:
            inputs = [each for each in overload.signature.parameters if not each.output]
            yield f"({_declare_all(inputs)}) -> _Any"
    for _, overload in operator.overloads():
        yield f"({_declare_all(overload.signature.parameters)}) -> None"


def _operator(operator: Operator) -> str:
    signatures = list(dict.fromkeys(_signatures(operator)))
    decorator = "@overload\n" if len(signatures) > 1 else ""
    doc = textwrap.indent(f'"""{operator.doc}"""', "    ")
    functions = "".join(f"\n{decorator}def {operator.name}{each}:\n{doc}\n" for each in signatures)
    return f"{functions}\nclass {operator.python_class}(PreparedOperator): ...\n"
