"""Latent attention (MLA), over a cache of each token's latent and rotary key.

Prefill expands the latents into each head's keys and values. Decode leaves them, and moves the
expansion to the queries and the results. Ranks divide the heads, and each has the whole cache.
"""

from dataclasses import dataclass

import numpy as np

from infini import ops
from infiniops.decoder.batch import Batch
from infiniops.decoder.config import Latent
from infiniops.decoder.layers.layer import Mix
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.layers.norm import LoadedNorm, RmsNorm
from infiniops.decoder.layers.state import Paged, Pools, State
from infiniops.decoder.memory import Tensor
from infiniops.decoder.rope import Rope
from infiniops.decoder.weights import Cut, WeightLoader


@dataclass(frozen=True)
class LatentAttention:
    heads: int
    sizes: Latent
    rope: Rope
    softmax_scale: float
    # To the queries' own latent, if they have one.
    query_down: tuple[Projection, RmsNorm] | None
    query: Projection
    # To the latent and the rotary key, and from the normed latent to the keys and values.
    down: Projection
    norm: RmsNorm
    up: Projection
    output: Projection

    @property
    def kv_heads(self) -> int:
        return self.heads

    @property
    def state(self) -> State:
        return Paged({"latents": (self.sizes.entry_size,)})

    def load(self, weights: WeightLoader, layer: int) -> Mix:
        return _LoadedLatentAttention(self, weights, layer).mix


class _LoadedLatentAttention:
    def __init__(self, attention: LatentAttention, weights: WeightLoader, layer: int) -> None:
        sizes, hidden = attention.sizes, Cut.whole(weights.hidden_size)
        own = Cut(attention.heads, weights.shard.heads_of(attention)[0])
        self._query_down, query_input = None, hidden
        if attention.query_down and sizes.query_rank:
            (product, norm), query_input = attention.query_down, Cut.whole(sizes.query_rank)
            self._query_down = (
                product.load(weights, hidden, query_input),
                norm.load(weights, sizes.query_rank),
            )
        self._query = attention.query.load(weights, query_input, own.times(sizes.key_size))
        self._down = attention.down.load(weights, hidden, Cut.whole(sizes.entry_size))
        self._norm = attention.norm.load(weights, sizes.rank)
        expanded = own.times(sizes.plain_size + sizes.value_size)
        self._up = _plain_weight(weights, attention.up, Cut.whole(sizes.rank), expanded)
        self._output = attention.output.load(weights, own.times(sizes.value_size), hidden)

        self._layer, self._heads, self._sizes = layer, len(own.part), sizes
        self._table = weights.rope_table(attention.rope, sizes.rotary_size)
        self._scale = attention.softmax_scale
        self._memory, self._dtype = weights.memory, weights.activation_dtype
        by_head = self._up.reshape(self._heads, -1, sizes.rank)
        self._to_latent = by_head[:, : sizes.plain_size]
        self._to_values = by_head[:, sizes.plain_size :].swapaxes(1, 2)

    def mix(
        self, hidden: Tensor, norm: LoadedNorm, residual: Tensor | None, batch: Batch, pools: Pools
    ) -> None:
        sizes, cache = self._sizes, pools.layers[self._layer]["latents"]
        q = self._queries(hidden, norm).reshape(-1, self._heads, sizes.key_size)
        entries = self._down.after_norm(hidden, norm, gated=False)
        latents, rotary_keys = entries[:, : sizes.rank], entries[:, sizes.rank :]
        ops.rms_norm(latents, self._norm.weight, self._norm.eps, latents)
        ops.rotary_embedding(
            batch.positions,
            q[..., sizes.plain_size :],
            rotary_keys[:, None],
            self._table.rows,
            sizes.rotary_size,
            is_neox=not sizes.is_interleaved,
        )
        ops.concat_and_cache_mla(latents, rotary_keys, cache, batch.slots, pools.kv_cache_dtype)
        if batch.most_queries == 1:
            attended = self._decode(q, cache, batch, pools.kv_cache_dtype)
        else:
            attended = self._prefill(q, cache, batch)
        self._output.into(hidden, attended.reshape(len(hidden), -1), residual)

    def _queries(self, hidden: Tensor, norm: LoadedNorm) -> Tensor:
        if self._query_down:
            product, inner_norm = self._query_down
            hidden, norm = product.after_norm(hidden, norm, gated=False), inner_norm
        return self._query.after_norm(hidden, norm, gated=False)

    def _prefill(self, q: Tensor, cache: Tensor, batch: Batch) -> Tensor:
        sizes, count = self._sizes, len(batch.key_slots)
        entries = self._memory.empty([count, sizes.entry_size], self._dtype)
        ops.cast(ops.index_select(cache.reshape(-1, sizes.entry_size), batch.key_slots, 0), entries)
        expanded = ops.linear(entries[:, : sizes.rank], self._up).reshape(count, self._heads, -1)
        keys = self._memory.empty([count, self._heads, sizes.key_size], self._dtype)
        ops.copy(expanded[..., : sizes.plain_size], out=keys[..., : sizes.plain_size])
        ops.copy(entries[:, None, sizes.rank :], out=keys[..., sizes.plain_size :])
        return ops.flash_attn_varlen_func(
            q,
            keys,
            expanded[..., sizes.plain_size :],
            batch.query_offsets,
            batch.key_offsets,
            max_seqlen_q=batch.most_queries,
            max_seqlen_k=batch.most_keys,
            softmax_scale=self._scale,
            causal=True,
        )

    def _decode(self, q: Tensor, cache: Tensor, batch: Batch, kv_cache_dtype: str) -> Tensor:
        sizes = self._sizes
        absorbed, values = (
            self._memory.empty([len(q), self._heads, size], self._dtype)
            for size in (sizes.entry_size, sizes.value_size)
        )
        _multiply_heads(q[..., : sizes.plain_size], self._to_latent, absorbed[..., : sizes.rank])
        ops.copy(q[..., sizes.plain_size :], out=absorbed[..., sizes.rank :])
        attended = ops.flash_mla_with_kvcache(
            absorbed[:, None],
            cache,
            batch.block_table,
            batch.key_counts,
            sizes.rank,
            self._scale,
            kv_cache_dtype=kv_cache_dtype,
        )
        _multiply_heads(attended[:, 0], self._to_values, values)
        return values


def _multiply_heads(x: Tensor, matrices: Tensor, out: Tensor) -> None:
    """Each head of [tokens, heads, size] by its own matrix."""
    ops.matmul(x.swapaxes(0, 1), matrices, out.swapaxes(0, 1))


def _plain_weight(weights: WeightLoader, product: Projection, inputs: Cut, outputs: Cut) -> Tensor:
    """Decode multiplies by its transpose, which no packed format can."""
    rows = len(outputs.part)
    weight = weights.memory.empty([rows, inputs.size], weights.activation_dtype)
    table = product.load_table(weights, inputs, outputs)
    table.look_up(weight, weights.memory.upload(np.arange(rows, dtype=np.int64)))
    return weight
