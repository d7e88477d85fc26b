"""The operators as `torch.ops.infini`, which is what a traced call puts in its graph.

Each writes into outputs that it is given. A schema can neither join two types nor write
conditionally, so one overload of ours may have several variants there.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_map_only

from infini import ops
from infini.ops._signatures import TRACED_KEYWORDS, Parameter, overloads_of

_LIBRARY = torch.library.Library("infini", "FRAGMENT")
_TYPES = {
    "int": "SymInt",
    "int32": "SymInt",
    "uint64": "Scalar",
    "int[]": "SymInt[]",
    "float32": "float",
}
# The number that may stand for each of these.
_NUMBERS = {"Tensor(int)": "int", "Tensor(float)": "float", "Tensor(float32)": "float32"}


@dataclass
class HeldNumber:
    """A 0-d tensor in the place of a float or a scalar. It is read when the graph runs."""

    tensor: torch.Tensor

    def __float__(self) -> float:
        return 0.0


class Variant(NamedTuple):
    name: str
    suffix: str
    parameters: tuple[Parameter, ...]

    def function(self, *values: object, **keywords: object) -> None:
        pairs = zip(self.parameters, values, strict=True)
        held = [each.name for each, value in pairs if isinstance(value, HeldNumber)]
        parameters = tuple(
            each._replace(type="Tensor") if each.name in held else each for each in self.parameters
        )
        suffix = "_held_".join([self.suffix, *held])
        if held:
            _define(self.name, suffix, parameters)
        function = getattr(getattr(torch.ops.infini, self.name), suffix)
        function(*tree_map_only(HeldNumber, lambda each: each.tensor, values), **keywords)

    def takes(self, arguments: Mapping[str, Any]) -> bool:
        """`arguments` are one overload's, without those that are `None`."""
        types = {each.name: each.type for each in self.parameters}
        return all(
            name in types and isinstance(value, torch.Tensor) == (types[name] == "Tensor")
            for name, value in arguments.items()
        )


def _variants(parameters: Sequence[Parameter]) -> Iterator[list[Parameter]]:
    """The one that writes least comes last."""
    choices = ([each._replace(type=name) for name in each.type.split("|")] for each in parameters)
    for typed in itertools.product(*choices):
        yield list(typed)
        if conditions := {each.written_only_with for each in typed} - {None}:
            yield [
                each._replace(written=False) if each.written_only_with else each
                for each in typed
                if each.name not in conditions
            ]


def _with_numbers(parameters: Sequence[Parameter]) -> Iterator[tuple[list[str], list[Parameter]]]:
    """Each way to put numbers for tensors, with the names of those parameters."""
    names = [each.name for each in parameters if each.type in _NUMBERS]
    for choice in itertools.product((False, True), repeat=len(names)):
        numbers = list(itertools.compress(names, choice))
        types = dict.fromkeys(names, "Tensor") | {
            each.name: _NUMBERS[each.type] for each in parameters if each.name in numbers
        }
        yield numbers, [each._replace(type=types.get(each.name, each.type)) for each in parameters]


def _schema(parameters: Sequence[Parameter]) -> str:
    declared = []
    for index, each in enumerate(parameters):
        spelled = _TYPES.get(each.type, each.type)
        if each.written:
            spelled = spelled.replace("Tensor", f"Tensor(a{index}!)")
        declared.append(f"{spelled}{'?' * each.optional} {each.name}")
    keywords = ", ".join(f"int? {each}=None" for each in TRACED_KEYWORDS)
    return f"({', '.join(declared)}, *, {keywords}) -> ()"


@functools.cache
def _define(name: str, suffix: str, parameters: tuple[Parameter, ...]) -> Variant:
    function, names = getattr(ops, name), [each.name for each in parameters]
    qualified = name if suffix == "default" else f"{name}.{suffix}"

    def run(*values: object, **keywords: object) -> None:
        function(**dict(zip(names, values, strict=True)), **keywords)

    _LIBRARY.define(qualified + _schema(parameters), tags=[torch.Tag.pt2_compliant_tag])
    _LIBRARY.impl(qualified, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"infini::{qualified}", lambda *_, **__: None, lib=_LIBRARY)
    return Variant(name, suffix, parameters)


@functools.cache
def register(name: str) -> list[list[Variant]]:
    """Gives the variants of each overload. Exported programs hold their names."""
    suffixes = itertools.chain(["default"], (f"v{number}" for number in itertools.count(2)))
    return [
        [
            _define(name, "_".join([suffix, *numbers]), tuple(parameters))
            for variant, suffix in zip(_variants(overload), suffixes, strict=False)
            for numbers, parameters in _with_numbers(variant)
        ]
        for overload in overloads_of(name)
    ]
