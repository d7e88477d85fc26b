"""The operators that stand for our calls in the graph that vLLM traces, fuses and saves."""

from collections.abc import Callable
from typing import Any

import torch

_LIBRARY = torch.library.Library("infini_vllm", "FRAGMENT")


def graph_operator(function: Callable[..., Any]) -> Any:
    """Makes a function that writes no argument into an operator of torch.

    torch saves only graphs of its own operators. This one is composite, so Inductor still sees the
    calls inside it, and plans their memory.
    """
    name = function.__name__.lstrip("_")
    _LIBRARY.define(name + torch.library.infer_schema(function, mutates_args=()))
    _LIBRARY.impl(name, function, "CompositeImplicitAutograd")
    return getattr(torch.ops.infini_vllm, name).default
