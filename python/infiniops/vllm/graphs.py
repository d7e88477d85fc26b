"""The operators that stand for our calls in the graph that vLLM traces, fuses and saves."""

from collections.abc import Callable
from typing import Any

import torch

_LIBRARY = torch.library.Library("infini_vllm", "FRAGMENT")


def graph_operator(*written: str) -> Callable[[Callable[..., Any]], Any]:
    """Makes a function into an operator of torch, which may write the named arguments.

    torch saves only graphs of its own operators. This one is composite, so Inductor still sees the
    calls inside it, and plans their memory.
    """

    def define(function: Callable[..., Any]) -> Any:
        name = function.__name__.lstrip("_")
        _LIBRARY.define(name + torch.library.infer_schema(function, mutates_args=written))
        _LIBRARY.impl(name, function, "CompositeImplicitAutograd")
        return getattr(torch.ops.infini_vllm, name).default

    return define
