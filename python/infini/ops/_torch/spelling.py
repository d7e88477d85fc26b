"""Respells a traced call where an eager one would find its meaning by trying."""

import functools
from typing import Any

import torch
from torch.utils._pytree import tree_map

from infini.ops import _core, _signatures
from infini.ops._torch import library, shapes, tracing

_input_resolver = functools.cache(_core.input_resolver)


def _with_numbers(
    name: str, values: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Dynamo turns NumPy's scalars into tensors, also where only a number can stand."""
    tensor_places = {
        place
        for overload in _signatures.overloads_of(name)
        for position, each in enumerate(overload)
        if each.type.startswith("Tensor")
        for place in (position, each.name)
    }

    def restored(place: int | str, value: object) -> object:
        if isinstance(value, torch.Tensor) and value.ndim == 0 and place not in tensor_places:
            return library.HeldNumber(value)
        return value

    return (
        tuple(restored(*each) for each in enumerate(values)),
        {key: restored(key, value) for key, value in keywords.items()},
    )


def call(name: str, /, *values: Any, **keywords: Any) -> object:
    values, keywords = _with_numbers(name, values, keywords)
    plain_values, plain_keywords = tree_map(tracing.plain, (values, keywords))
    # Last tensors that cannot be outputs go by the names of inputs.
    if indices := _input_resolver(name)(*plain_values, **plain_keywords):
        as_outputs, as_inputs = (_signatures.overloads_of(name)[each] for each in indices)
        inputs = {each.name: each.default for each in as_outputs if not each.output}
        count = len(inputs)
        inputs |= dict(zip(inputs, values, strict=False)) | keywords
        outputs = shapes.allocate_outputs(as_outputs, tracing.with_lists(as_outputs, inputs))
        if not shapes.can_be_outputs(name, values[count:], outputs):
            names = (each.name for each in as_inputs[count:])
            keywords |= zip(names, values[count:], strict=False)
            values = values[:count]
    return tracing.call(name, *values, **keywords)
