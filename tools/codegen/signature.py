"""The language of signatures: `add(Tensor input, float alpha=1) -> Tensor out`."""

import ast
import re
from dataclasses import dataclass

from .errors import ConfigurationError


@dataclass(frozen=True)
class Kind:
    """How one schema type is spelled in each generated language."""

    view: str  # In `Call` and `Args`.
    owner: str  # In `operator()`, which users override.
    hint: str  # In the Python stub.
    binding: str  # The binding's `Kind`.
    number: str | None = None  # In C++, the number that may stand for a tensor.


def _number(cpp: str, hint: str, binding: str) -> Kind:
    return Kind(cpp, cpp, hint, binding)


def _list(element: str, hint: str, binding: str) -> Kind:
    return Kind(f"Span<{element}>", f"std::vector<{element}>", f"Sequence[{hint}]", binding)


KINDS = {
    "Tensor": Kind("Tensor", "Tensor", "Tensor", "kTensor"),
    "bool": _number("bool", "bool", "kBool"),
    "int": _number("int64_t", "int", "kInt"),
    "int32": _number("int", "int", "kInt"),
    "uint64": _number("uint64_t", "int", "kUnsigned"),
    "float": _number("double", "float", "kFloat"),
    "float32": _number("float", "float", "kFloat"),
    "Scalar": Kind("Scalar", "double", "float", "kScalar"),
    "ScalarType": _number("DataType", "DataType", "kDataType"),
    "str": Kind("std::string_view", "std::string", "str", "kString"),
    "int[]": _list("int64_t", "int", "kIntList"),
    "int[][]": _list("std::vector<int64_t>", "Sequence[int]", "kIntLists"),
    "float[]": _list("double", "float", "kFloatList"),
    "Tensor[]": _list("Tensor", "Tensor", "kTensorList"),
    "Tensor?[]": _list("std::optional<Tensor>", "Tensor | None", "kOptionalTensorList"),
    "Tensor|int": _number("TensorOr<int64_t>", "Tensor | int", "kTensorOrInt"),
    "Tensor|float": _number("TensorOr<double>", "Tensor | float", "kTensorOrFloat"),
    # Python also takes a number for these, which kernels get as a 0-d tensor on the host.
    "Tensor(int)": Kind("Tensor", "Tensor", "Tensor | int", "kTensorOrInt", "int64_t"),
    "Tensor(float)": Kind("Tensor", "Tensor", "Tensor | float", "kTensorOrFloat", "double"),
    "Tensor(float32)": Kind("Tensor", "Tensor", "Tensor | float", "kTensorOrFloat", "float"),
}

Default = bool | int | float | str | tuple[int, ...]


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    optional: bool = False
    written: bool = False
    output: bool = False
    default: Default | None = None  # If it is optional too, `None` means the default.

    @property
    def kind(self) -> Kind:
        return KINDS[self.type]

    @property
    def holds_tensors(self) -> bool:
        return self.type.startswith("Tensor")

    @property
    def is_union(self) -> bool:
        return "|" in self.type

    @property
    def may_be_absent(self) -> bool:
        return self.optional and self.default is None

    @property
    def view_type(self) -> str:
        spelled = self._maybe_optional(self.kind.view)
        is_large = self.kind.view == "Tensor" or self.is_union
        return f"const {spelled}&" if is_large else spelled

    @property
    def owner_type(self) -> str:
        return self._maybe_optional(self.kind.owner)

    def _maybe_optional(self, cpp: str) -> str:
        return f"std::optional<{cpp}>" if self.may_be_absent and not self.is_union else cpp


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]  # Inputs, then outputs.

    @property
    def outputs(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.output)


_SIGNATURE = re.compile(r"([\w.]+)\((.*)\)(?: -> (.+))?")
_PARAMETER = re.compile(r"(\S+?)(!?)(\??) (\w+)(?:=(.+))?")
_COMMA_OUTSIDE_LISTS = re.compile(r",(?![^[]*])")


def parse(text: str) -> Signature:
    """`!` marks an input that is written, `?` an optional; outputs follow `->`."""
    match = _SIGNATURE.fullmatch(" ".join(text.split()))
    if not match:
        raise ConfigurationError(f"cannot read the signature {text!r}.")
    name, inputs, outputs = match.groups("")
    return Signature(name, (*_parameters(inputs, False), *_parameters(outputs, True)))


def _parameters(text: str, output: bool) -> list[Parameter]:
    parameters = []
    for item in filter(None, map(str.strip, _COMMA_OUTSIDE_LISTS.split(text))):
        match = _PARAMETER.fullmatch(item)
        if not match or match[1] not in KINDS:
            raise ConfigurationError(f"cannot read the parameter {item!r}.")
        type_, written, optional, name, default = match.groups()
        value = ast.literal_eval(default) if default else None
        value = tuple(value) if isinstance(value, list) else value
        parameters.append(
            Parameter(name, type_, bool(optional), output or bool(written), output, value)
        )
    return parameters
