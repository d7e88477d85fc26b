"""A model's weights, fused so that one `linear` serves projections with the same input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from infini import ops
from infiniops.decoder.config import Config
from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.shards import WHOLE, Shard

# `source(name, shape)` gives the tensor that transformers calls `name`, on the device and in any
# float dtype. For a shard it is also given a tuple of slices, and gives only that part.
Source = Callable[..., Tensor]


class Cut(NamedTuple):
    """A dimension of a stored tensor, and the part of it that is wanted."""

    size: int
    part: range

    @staticmethod
    def whole(size: int) -> "Cut":
        return Cut(size, range(size))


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
    shard: Shard = WHOLE

    def tensor(self, rows: Mapping[str, Cut], *columns: Cut) -> Tensor:
        """Stacks the named tensors."""
        sizes = sum(len(each.part) for each in rows.values()), *(len(each.part) for each in columns)
        stacked = self.memory.empty(sizes, self.dtype)
        first = 0
        for name, own in rows.items():
            shape = [each.size for each in (own, *columns)]
            part = tuple(slice(each.part.start, each.part.stop) for each in (own, *columns))
            stored = self.source(name, shape, *([part] if self.shard.count > 1 else []))
            ops.cast(stored, stacked[first : first + len(own.part)])
            first += len(own.part)
        return stacked

    def norm(self, name: str, size: int) -> Tensor:
        return self.tensor({f"{name}.weight": Cut.whole(size)})

    def vocabulary(self, name: str) -> Tensor:
        width = self.config.hidden_size
        rows = {f"{name}.weight": Cut.whole(self.config.vocabulary)}
        return self.tensor(rows, Cut(width, self.shard.part_of(width)))

    def layer(self, index: int) -> Layer:
        config, head = self.config, self.config.head_size
        hidden = Cut.whole(config.hidden_size)
        mlp = Cut(config.mlp_size, self.shard.part_of(config.mlp_size))
        q, kv = (
            Cut(count * head, range(own.start * head, own.stop * head))
            for count, own in zip(
                (config.heads, config.kv_heads), self.shard.heads_of(config), strict=True
            )
        )
        prefix = f"model.layers.{index}"

        def linear(module: str, inputs: Cut, has_bias: bool, **outputs: Cut) -> Linear:
            def parts(kind: str) -> dict[str, Cut]:
                return {f"{prefix}.{module}.{name}_proj.{kind}": n for name, n in outputs.items()}

            bias = self.tensor(parts("bias")) if has_bias else None
            return Linear(self.tensor(parts("weight"), inputs), bias)

        return Layer(
            attention_norm=self.norm(f"{prefix}.input_layernorm", hidden.size),
            qkv=linear("self_attn", hidden, config.qkv_bias, q=q, k=kv, v=kv),
            q_norm=self.norm(f"{prefix}.self_attn.q_norm", head) if config.qk_norm else None,
            k_norm=self.norm(f"{prefix}.self_attn.k_norm", head) if config.qk_norm else None,
            attention_out=linear("self_attn", q, config.output_bias, o=hidden),
            mlp_norm=self.norm(f"{prefix}.post_attention_layernorm", hidden.size),
            gate_up=linear("mlp", hidden, config.mlp_bias, gate=mlp, up=mlp),
            down=linear("mlp", mlp, config.mlp_bias, down=hidden),
        )
