"""A model's weights, fused so that one `linear` serves projections with the same input."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from infini import ops
from infiniops.decoder.config import Config
from infiniops.decoder.memory import Memory, Tensor

# Gives the tensor that transformers calls `name`, on the device and in any float dtype.
Source = Callable[[str, Sequence[int]], Tensor]


class Linear(NamedTuple):
    weight: Tensor
    bias: Tensor | None


@dataclass(frozen=True)
class Layer:
    attention_norm: Tensor
    qkv: Linear
    q_norm: Tensor | None
    k_norm: Tensor | None
    attention_out: Linear
    mlp_norm: Tensor
    gate_up: Linear
    down: Linear


@dataclass(frozen=True)
class WeightLoader:
    config: Config
    source: Source
    memory: Memory
    dtype: str

    def tensor(self, rows: Mapping[str, int], *columns: int) -> Tensor:
        """Stacks the named tensors, each with so many rows."""
        stacked = self.memory.empty([sum(rows.values()), *columns], self.dtype)
        first = 0
        for name, count in rows.items():
            ops.cast(self.source(name, [count, *columns]), stacked[first : first + count])
            first += count
        return stacked

    def layer(self, index: int) -> Layer:
        config = self.config
        hidden, mlp, head = config.hidden_size, config.mlp_size, config.head_size
        q, kv = config.heads * head, config.kv_heads * head
        prefix = f"model.layers.{index}"

        def norm(name: str, size: int) -> Tensor:
            return self.tensor({f"{prefix}.{name}.weight": size})

        def linear(module: str, inputs: int, has_bias: bool, **outputs: int) -> Linear:
            def parts(kind: str) -> dict[str, int]:
                return {f"{prefix}.{module}.{name}_proj.{kind}": n for name, n in outputs.items()}

            bias = self.tensor(parts("bias")) if has_bias else None
            return Linear(self.tensor(parts("weight"), inputs), bias)

        return Layer(
            attention_norm=norm("input_layernorm", hidden),
            qkv=linear("self_attn", hidden, config.qkv_bias, q=q, k=kv, v=kv),
            q_norm=norm("self_attn.q_norm", head) if config.qk_norm else None,
            k_norm=norm("self_attn.k_norm", head) if config.qk_norm else None,
            attention_out=linear("self_attn", q, config.output_bias, o=hidden),
            mlp_norm=norm("post_attention_layernorm", hidden),
            gate_up=linear("mlp", hidden, config.mlp_bias, gate=mlp, up=mlp),
            down=linear("mlp", mlp, config.mlp_bias, down=hidden),
        )
