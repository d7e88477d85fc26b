"""The operators as `torch.ops.infini`, which is what a traced call puts in its graph.

Each writes into outputs that it is given. A schema can neither join two types nor write
conditionally, so one overload of ours may have several variants there.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from infini import ops
from infini.ops import _core

KEYWORDS = ("stream", "implementation_index")

_LIBRARY = torch.library.Library("infini", "FRAGMENT")
_TYPES = {
    "int": "SymInt",
    "int32": "SymInt",
    "uint64": "SymInt",
    "int[]": "SymInt[]",
    "float32": "float",
}


class Parameter(NamedTuple):
    name: str
    type: str  # As in our schemas.
    optional: bool
    written: bool
    output: bool
    written_only_with: str | None
    default: Any


class Variant(NamedTuple):
    parameters: Sequence[Parameter]
    function: Any

    def takes(self, arguments: Mapping[str, Any]) -> bool:
        """`arguments` are one overload's, without those that are `None`."""
        types = {each.name: each.type for each in self.parameters}
        return all(
            name in types and isinstance(value, torch.Tensor) == (types[name] == "Tensor")
            for name, value in arguments.items()
        )


def overloads_of(name: str) -> list[list[Parameter]]:
    return [[Parameter(*each) for each in overload] for overload in _core.overloads(name)]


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


def _schema(parameters: Sequence[Parameter]) -> str:
    declared = []
    for index, each in enumerate(parameters):
        spelled = _TYPES.get(each.type, each.type)
        if each.written:
            spelled = spelled.replace("Tensor", f"Tensor(a{index}!)")
        declared.append(f"{spelled}{'?' * each.optional} {each.name}")
    keywords = ", ".join(f"int? {each}=None" for each in KEYWORDS)
    return f"({', '.join(declared)}, *, {keywords}) -> ()"


def _define(name: str, suffix: str, parameters: Sequence[Parameter]) -> Variant:
    function, names = getattr(ops, name), [each.name for each in parameters]
    qualified = name if suffix == "default" else f"{name}.{suffix}"

    def run(*values: object, **keywords: object) -> None:
        function(**dict(zip(names, values, strict=True)), **keywords)

    _LIBRARY.define(qualified + _schema(parameters), tags=[torch.Tag.pt2_compliant_tag])
    _LIBRARY.impl(qualified, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"infini::{qualified}", lambda *_, **__: None, lib=_LIBRARY)
    return Variant(parameters, getattr(getattr(torch.ops.infini, name), suffix))


@functools.cache
def register(name: str) -> list[list[Variant]]:
    """Gives the variants of each overload."""
    suffixes = itertools.chain(["default"], (f"v{number}" for number in itertools.count(2)))
    return [
        [_define(name, next(suffixes), each) for each in _variants(overload)]
        for overload in overloads_of(name)
    ]
