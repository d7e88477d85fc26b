"""Replacing the layers that vLLM calls custom operators."""

from collections.abc import Callable
from typing import Any

from vllm.model_executor.custom_op import CustomOp


def replace_forward(kind: Any, forward: Callable[..., Any]) -> None:
    """Of that class, but not its subclasses, since vLLM looks a layer up by its class's name.

    vLLM would pass over a `forward_cuda` when Inductor compiles the model.
    """
    ours = type(f"InfiniOps{kind.__name__}", (kind,), {"forward": forward})
    CustomOp.register_oot(ours, name=kind.__name__)
