"""The forward pass."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from infini import ops
from infiniops.decoder.cache import Batch, PagedCache
from infiniops.decoder.checkpoint import Checkpoint
from infiniops.decoder.config import Config
from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.shards import WHOLE, Shard
from infiniops.decoder.weights import Layer, Linear, Source, WeightLoader

# Wraps the loop over the layers that are loaded, as `tqdm` does.
Progress = Callable[[range], Iterable[int]]


class Model:
    """With a `shard`, `config` has only that shard's heads."""

    def __init__(
        self,
        config: Config,
        source: Source,
        memory: Memory,
        dtype: str,
        shard: Shard = WHOLE,
        progress: Progress = iter,
    ) -> None:
        heads, kv_heads = map(len, shard.heads_of(config))
        self.config = replace(config, heads=heads, kv_heads=kv_heads)
        self.memory, self.dtype, self._shard = memory, dtype, shard
        load = WeightLoader(config, source, memory, dtype, shard)
        self._embedding = load.vocabulary("model.embed_tokens")
        self._layers = [load.layer(index) for index in progress(range(config.layers))]
        self._final_norm = load.norm("model.norm", config.hidden_size)
        self._head = self._embedding if config.tied_embedding else load.vocabulary("lm_head")
        columns = shard.part_of(config.hidden_size)
        self._columns = slice(columns.start, columns.stop)
        # Outgrown tables stay, since a captured step may still read one.
        self._rope_tables = [memory.upload(np.empty((0, config.head_size), np.float32))]

    @staticmethod
    def load(
        checkpoint: Checkpoint,
        memory: Memory,
        dtype: str,
        shard: Shard = WHOLE,
        progress: Progress = iter,
    ) -> "Model":
        weights = checkpoint.open_weights()
        model = Model(
            checkpoint.config,
            lambda *key: memory.upload(weights.read(*key)),
            memory,
            dtype,
            shard,
            progress,
        )
        weights.require_all_read(spare_suffixes=["lm_head.weight", "rotary_emb.inv_freq"])
        return model

    def prepare_for(self, positions: int) -> None:
        """Does the host's share of a forward pass, which a capture could not hold."""
        if len(self._rope_tables[-1]) < positions:
            table = self.config.rope.table(2 * positions, self.config.head_size)
            self._rope_tables.append(self.memory.upload(table))

    def forward(self, batch: Batch, cache: PagedCache) -> Tensor:
        """Returns the logits that follow each sequence's last token."""
        self.prepare_for(batch.most_keys)
        eps = self.config.norm_eps
        hidden = self._embed(batch.tokens)
        for layer, keys, values in zip(self._layers, cache.keys, cache.values, strict=True):
            qkv = ops.fused_linear(hidden, *layer.qkv, layer.attention_norm, eps=eps)
            attended = self._attention(qkv, layer, batch, keys, values)
            self._add_projection(attended, layer.attention_out, hidden)
            gated = ops.fused_linear(hidden, *layer.gate_up, layer.mlp_norm, eps=eps, gated=True)
            self._add_projection(gated, layer.down, hidden)
        if batch.most_queries > 1:
            hidden = ops.index_select(hidden, batch.last_tokens, 0)
        return self._logits(hidden)

    def _embed(self, tokens: Tensor) -> Tensor:
        if self._shard.count == 1:
            return ops.embedding(tokens, self._embedding)
        hidden = self.memory.empty([len(tokens), self.config.hidden_size], self.dtype)
        ops.fill(hidden, 0.0, hidden)
        ops.embedding(tokens, self._embedding, hidden[:, self._columns])
        self._shard.add_up(hidden)
        return hidden

    def _add_projection(self, x: Tensor, linear: Linear, hidden: Tensor) -> None:
        """Each rank has a part of the sum, and the first adds what must count once."""
        bias, residual = (linear.bias, hidden) if self._shard.rank == 0 else (None, None)
        ops.fused_linear(x, linear.weight, bias, residual=residual, out=hidden)
        self._shard.add_up(hidden)

    def _logits(self, hidden: Tensor) -> Tensor:
        eps = self.config.norm_eps
        if self._shard.count == 1:
            return ops.fused_linear(hidden, self._head, norm_weight=self._final_norm, eps=eps)
        normed = ops.rms_norm(hidden, self._final_norm, eps)
        logits = ops.fused_linear(normed[:, self._columns], self._head)
        self._shard.add_up(logits)
        return logits

    def _attention(
        self, qkv: Tensor, layer: Layer, batch: Batch, keys: Tensor, values: Tensor
    ) -> Tensor:
        config = self.config
        heads = qkv.reshape(len(qkv), -1, config.head_size)
        q = heads[:, : config.heads]
        k = heads[:, config.heads : -config.kv_heads]
        v = heads[:, -config.kv_heads :]
        norms = layer.q_norm, layer.k_norm
        table = self._rope_tables[-1]
        ops.rotary_and_cache(
            batch.positions,
            q,
            k,
            v,
            *norms,
            table,
            batch.slots,
            config.norm_eps,
            True,
            keys,
            values,
        )
        attend = _decode if batch.most_queries == 1 else _prefill
        return attend(q, keys, values, batch).reshape(len(qkv), -1)


def _prefill(q: Tensor, keys: Tensor, values: Tensor, batch: Batch) -> Tensor:
    return ops.flash_attn_varlen_func(
        q,
        keys,
        values,
        batch.query_offsets,
        batch.key_offsets,
        block_table=batch.block_table,
        max_seqlen_q=batch.most_queries,
        max_seqlen_k=batch.most_keys,
        dropout_p=0.0,
        causal=True,
        window_size=(-1, -1),
        softcap=0.0,
        deterministic=False,
        return_attn_probs=False,
    )


def _decode(q: Tensor, keys: Tensor, values: Tensor, batch: Batch) -> Tensor:
    return ops.flash_attn_with_kvcache(
        q[:, None],
        keys,
        values,
        cache_seqlens=batch.key_counts,
        block_table=batch.block_table,
        causal=True,
        window_size=(-1, -1),
        softcap=0.0,
        rotary_interleaved=False,
        num_splits=0,
        return_softmax_lse=False,
    )
