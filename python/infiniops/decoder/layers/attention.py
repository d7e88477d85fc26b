"""Grouped-query attention with RoPE, over paged keys and values. Ranks divide its heads."""

from dataclasses import dataclass

from infini import ops
from infiniops.decoder.batch import Batch
from infiniops.decoder.layers.layer import Mix
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.layers.norm import LoadedNorm, norm_weight
from infiniops.decoder.layers.state import Paged, Pools, State
from infiniops.decoder.memory import Tensor
from infiniops.decoder.rope import Rope
from infiniops.decoder.weights import Cut, WeightLoader


@dataclass(frozen=True)
class Attention:
    heads: int
    kv_heads: int
    head_size: int
    rope: Rope
    qkv: Projection
    output: Projection
    # The modules that norm each query and key head before RoPE, as the layer's norm does.
    head_norms: tuple[str, str] | None = None
    # The keys that a query sees, its own among them.
    window: int | None = None
    softmax_scale: float | None = None
    # The tensor with a score for each head, which joins its softmax and has no value.
    sinks: str | None = None
    score_cap: float = 0.0
    # Whether each query is followed by a gate, whose sigmoid multiplies the head's result.
    is_gated: bool = False

    @property
    def state(self) -> State:
        return Paged(dict.fromkeys(["keys", "values"], (self.kv_heads, self.head_size)))

    def load(self, weights: WeightLoader, layer: int) -> Mix:
        return _LoadedAttention(self, weights, layer).mix


class _LoadedAttention:
    def __init__(self, attention: Attention, weights: WeightLoader, layer: int) -> None:
        size, hidden = attention.head_size, Cut.whole(weights.hidden_size)
        heads, kv_heads = weights.shard.heads_of(attention)
        own = Cut(attention.heads, heads)
        q, kv = own.times(size), Cut(attention.kv_heads, kv_heads).times(size)
        step = 2 if attention.is_gated else 1
        self._qkv = attention.qkv.load(weights, hidden, q.times(step), kv, kv)
        self._q_norm = self._k_norm = None
        if attention.head_norms:
            self._q_norm, self._k_norm = (
                norm_weight(weights, x, size) for x in attention.head_norms
            )
        self._sinks = (
            weights.stack("float32", [(attention.sinks, own)]) if attention.sinks else None
        )
        self._output = attention.output.load(weights, q, hidden)

        self._layer = layer
        self._table = weights.rope_table(attention.rope, size)
        self._window = (attention.window - 1, 0) if attention.window else (-1, -1)
        self._scale, self._cap = attention.softmax_scale, attention.score_cap
        # Shapes and indices are made once, since a step at small batches is bound by the host.
        queries = step * len(heads)
        self._as_heads = -1, queries + 2 * len(kv_heads), size
        self._as_rows = -1, len(q.part)
        self._q = slice(None), slice(0, queries, step)
        self._gates = (slice(None), slice(1, queries, 2)) if attention.is_gated else None
        self._k = slice(None), slice(queries, -len(kv_heads))
        self._v = slice(None), slice(-len(kv_heads), None)

    def mix(
        self, hidden: Tensor, norm: LoadedNorm, residual: Tensor | None, batch: Batch, pools: Pools
    ) -> None:
        state = pools.layers[self._layer]
        keys, values = state["keys"], state["values"]
        heads = self._qkv.after_norm(hidden, norm, gated=False).reshape(self._as_heads)
        q = heads[self._q]
        ops.rotary_and_cache(
            batch.positions,
            q,
            heads[self._k],
            heads[self._v],
            self._q_norm,
            self._k_norm,
            self._table.rows,
            batch.slots,
            norm.eps,
            True,
            keys,
            values,
            pools.kv_cache_dtype,
            None,
            None,
            norm.offset,
        )
        attend = self._decode if batch.most_queries == 1 else self._prefill
        attended = attend(q, keys, values, batch, pools.kv_cache_dtype)
        if self._gates:
            attended = attended.reshape(q.shape)
            ops.mul(attended, ops.sigmoid(heads[self._gates]), attended)
        self._output.into(hidden, attended.reshape(self._as_rows), residual)

    def _prefill(
        self, q: Tensor, keys: Tensor, values: Tensor, batch: Batch, kv_cache_dtype: str
    ) -> Tensor:
        return ops.flash_attn_varlen_func(
            q,
            keys,
            values,
            batch.query_offsets,
            batch.key_offsets,
            block_table=batch.block_table,
            max_seqlen_q=batch.most_queries,
            max_seqlen_k=batch.most_keys,
            softmax_scale=self._scale,
            causal=True,
            window_size=self._window,
            softcap=self._cap,
            kv_cache_dtype=kv_cache_dtype,
            sinks=self._sinks,
        )

    def _decode(
        self, q: Tensor, keys: Tensor, values: Tensor, batch: Batch, kv_cache_dtype: str
    ) -> Tensor:
        return ops.flash_attn_with_kvcache(
            q[:, None],
            keys,
            values,
            cache_seqlens=batch.key_counts,
            block_table=batch.block_table,
            softmax_scale=self._scale,
            causal=True,
            window_size=self._window,
            softcap=self._cap,
            kv_cache_dtype=kv_cache_dtype,
            sinks=self._sinks,
        )
