"""A call that `torch.compile`, `torch.export` or `make_fx` is tracing."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

from infini.ops import _core
from infini.ops._signatures import TRACED_KEYWORDS, Parameter, overloads_of
from infini.ops._torch import library, shapes

_resolver = functools.cache(_core.resolver)


class _AnyTensor:
    def data_ptr(self) -> int:
        return 0


def plain(value: object) -> object:
    """Something of the same kind, which can be looked at without fixing a symbol's value."""
    if isinstance(value, torch.Tensor):
        return _AnyTensor()
    return {torch.SymInt: 0, torch.SymFloat: 0.0, torch.SymBool: False}.get(type(value), value)


def with_lists(parameters: Iterable[Parameter], arguments: dict[str, Any]) -> dict[str, Any]:
    """An int may stand for a list of ints."""
    return arguments | {
        each.name: [arguments[each.name]]
        for each in parameters
        if each.type == "int[]" and not isinstance(arguments.get(each.name), Sequence | None)
    }


def call(name: str, /, *values: Any, **keywords: Any) -> object:
    if torch._C._get_tracing_state():
        raise RuntimeError(
            f"{name}: torch.jit.trace cannot record this call; use torch.export or torch.compile"
        )
    index, allocates = _resolver(name)(*tree_map(plain, values), **tree_map(plain, keywords))
    parameters = overloads_of(name)[index]
    options = {key: keywords.pop(key, None) for key in TRACED_KEYWORDS}
    keywords.pop("workspace", None)  # A graph takes its scratch memory from torch.
    arguments = {each.name: each.default for each in parameters}
    arguments |= dict(zip(arguments, values, strict=False))
    arguments |= {key: value for key, value in keywords.items() if value is not None}
    arguments = with_lists(parameters, arguments)
    needs_gradients = torch.is_grad_enabled()
    with torch.no_grad():
        outputs = shapes.allocate_outputs(parameters, arguments) if allocates else ()
        arguments |= zip((each.name for each in parameters if each.output), outputs, strict=False)
        given = {key: value for key, value in arguments.items() if value is not None}
        variant = next(each for each in library.register(name)[index][::-1] if each.takes(given))
        written = tree_leaves([given.get(each.name) for each in variant.parameters if each.written])
        if needs_gradients and any(each is not None and each.requires_grad for each in written):
            raise RuntimeError(
                f"{name} has no gradient, and would overwrite a tensor that needs one; "
                "use torch.no_grad()"
            )
        variant.function(*(given.get(each.name) for each in variant.parameters), **options)
    return (outputs[0] if len(outputs) == 1 else tuple(outputs)) if allocates else None
