"""The operators that are derived from ATen functions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from . import signature, yaml_files
from .schema import Form, Operator, Overload
from .signature import Parameter, Signature

SLOT = 8


@dataclass(frozen=True)
class AtenCall:
    """How one form is served."""

    function: Signature  # Named as in ATen: "lerp_.Scalar".
    arguments: Mapping[str, str]  # C++ for ATen's parameters, by their names.
    on_a_copy: bool = False
    weighted: str | None = None
    by_result: str | None = None  # The function that is called in its place.


@dataclass
class Catalog:
    operators: dict[str, Operator] = field(default_factory=dict)
    calls: dict[str, dict[int, AtenCall]] = field(default_factory=dict)  # By `Form.number`.
    slots: dict[str, list[int]] = field(default_factory=dict)


def public_name(aten_name: str) -> str:
    name = aten_name.partition(".")[0].rstrip("_")
    return f"internal{name}" if name.startswith("_") else name


def load_catalog(
    root: Path, hand_written: Mapping[str, Operator], more: Sequence[str] = ()
) -> Catalog:
    """Of aten.yaml's functions and `more`. One that is also hand-written keeps its own forms."""
    deviations = yaml_files.load(root / "schema" / "aten_deviations.yaml")
    families: dict[str, list[Signature]] = {}
    for text in [*yaml_files.load(root / "schema" / "aten.yaml"), *more]:
        function = signature.parse(text)
        families.setdefault(public_name(function.name), []).append(function)

    catalog = Catalog()
    for name, functions in families.items():
        # Tensor overloads come first: a tensor of one element would also pass for a number.
        overloads = sorted(_overloads(functions, deviations), key=lambda each: -_tensors(each[0]))
        forms = tuple(_form(each, number) for number, (each, _) in enumerate(overloads, 1))
        called = sorted({function.name.partition(".")[0] for function in functions})
        doc = f"Computes ATen's {' or '.join(f'`{each}`' for each in called)}."
        catalog.operators[name] = hand_written.get(name, Operator(name, doc, forms))
        catalog.calls[name] = {number: call for number, (_, call) in enumerate(overloads, 1)}
        catalog.slots[name] = [*deviations["more_slots"].get(name, []), SLOT]
    return catalog


def _overloads(
    functions: Sequence[Signature], deviations: Mapping[str, Any]
) -> Iterator[tuple[Signature, AtenCall]]:
    for function in functions:
        replacements, python_style = (
            [entry for entry in deviations[kind] if entry["calls"] == function.name]
            for kind in ("replacements", "python_style")
        )
        by_result = deviations["by_result"].get(function.name)
        for entry in replacements + python_style:
            ours = signature.parse(entry["signature"])
            arguments = _by_name(function, ours) | entry.get("with", {})
            yield ours, AtenCall(function, arguments, False, entry.get("weighted"), by_result)
        if not replacements:
            on_a_copy = function.name in deviations["on_a_copy"]
            order = function.parameters if python_style else _tensors_first(function, functions)
            ours = _derive(function, order, on_a_copy)
            yield ours, AtenCall(function, _by_name(function, ours), on_a_copy, None, by_result)


def _derive(function: Signature, order: Sequence[Parameter], on_a_copy: bool) -> Signature:
    parameters = [replace(each, name=_our_name(each)) for each in order]
    if on_a_copy:
        parameters[0] = replace(parameters[0], written=False)
        parameters.append(Parameter("out", "Tensor", written=True, output=True))
    elif not function.outputs:
        # Or `sub(x, y)`, written for its result, would overwrite `x`.
        parameters = [replace(each, default=None) for each in parameters]
    return Signature(public_name(function.name), tuple(parameters))


def _tensors_first(function: Signature, siblings: Sequence[Signature]) -> list[Parameter]:
    def group(parameter: Parameter) -> int:
        if parameter.output:
            return 2
        replaces_a_tensor = any(_is_a_tensor_in(each, function, parameter) for each in siblings)
        return 0 if parameter.holds_tensors or replaces_a_tensor else 1

    return sorted(function.parameters, key=group)


def _is_a_tensor_in(sibling: Signature, function: Signature, parameter: Parameter) -> bool:
    """Under the same name, or as the one difference between the two."""
    names = [[each.name for each in which.parameters] for which in (function, sibling)]
    place = function.parameters.index(parameter)
    if place >= len(sibling.parameters) or not sibling.parameters[place].holds_tensors:
        return False
    return names[0].pop(place) == names[1].pop(place) or names[0] == names[1]


def _our_name(parameter: Parameter) -> str:
    return "input" if parameter.name == "self" else parameter.name


def _by_name(function: Signature, ours: Signature) -> dict[str, str]:
    values = {each.name: _value(each, ours) for each in ours.parameters}
    shared = [each for each in function.parameters if _our_name(each) in values]
    return {each.name: values[_our_name(each)] for each in shared}


def _value(parameter: Parameter, ours: Signature) -> str:
    if parameter.type != "Scalar":
        return f"args.{parameter.name}"
    tensors = [each for each in ours.parameters if each.view_type == "const Tensor&"]
    out = next(each for each in [*ours.outputs, *tensors] if each.written and each in tensors)
    return f"Exact(args.{parameter.name}, args.{tensors[0].name}, args.{out.name})"


def _tensors(ours: Signature) -> int:
    return sum(each.holds_tensors for each in ours.parameters)


def _form(ours: Signature, number: int) -> Form:
    # ATen takes some tensors, such as 0-d ones, from the host, and checks that itself.
    inputs = tuple(each.name for each in ours.parameters[1:] if not each.written)
    return Form(ours, (Overload(ours),), number, "any", has_rules=False, host_tensors=inputs)
