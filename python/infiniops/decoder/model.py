"""The forward pass."""

import numpy as np

from infini import ops
from infiniops.decoder.cache import Batch, PagedCache
from infiniops.decoder.checkpoint import Checkpoint
from infiniops.decoder.config import Config
from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.weights import Layer, Source, WeightLoader


class Model:
    def __init__(self, config: Config, source: Source, memory: Memory, dtype: str) -> None:
        self.config, self.memory, self.dtype = config, memory, dtype
        load = WeightLoader(config, source, memory, dtype)
        rows, width = config.vocabulary, config.hidden_size
        self._embedding = load.tensor({"model.embed_tokens.weight": rows}, width)
        self._layers = [load.layer(index) for index in range(config.layers)]
        self._final_norm = load.tensor({"model.norm.weight": width})
        tied = config.tied_embedding
        self._head = self._embedding if tied else load.tensor({"lm_head.weight": rows}, width)
        self._rope_table = memory.empty([0], "float32")
        self._unit_scale = memory.upload(np.ones(1, np.float32))

    @staticmethod
    def load(checkpoint: Checkpoint, memory: Memory, dtype: str) -> "Model":
        weights = checkpoint.open_weights()
        model = Model(
            checkpoint.config, lambda *key: memory.upload(weights.read(*key)), memory, dtype
        )
        weights.require_all_read(spare_suffixes=["lm_head.weight", "rotary_emb.inv_freq"])
        return model

    def forward(self, batch: Batch, cache: PagedCache) -> Tensor:
        """Returns the logits that follow each sequence's last token."""
        if len(self._rope_table) < batch.most_keys:
            table = self.config.rope.table(2 * batch.most_keys, self.config.head_size)
            self._rope_table = self.memory.upload(table)

        eps = self.config.norm_eps
        norms = [layer.attention_norm for layer in self._layers] + [self._final_norm]
        residual = ops.embedding(batch.tokens, self._embedding)
        hidden = ops.rms_norm(residual, norms[0], eps)
        for index, layer in enumerate(self._layers):
            hidden = self._attention(hidden, layer, batch, cache.keys[index], cache.values[index])
            ops.fused_add_rms_norm(hidden, residual, layer.mlp_norm, eps)
            hidden = ops.linear(ops.silu_and_mul(ops.linear(hidden, *layer.gate_up)), *layer.down)
            ops.fused_add_rms_norm(hidden, residual, norms[index + 1], eps)
        return ops.linear(ops.index_select(hidden, batch.last_tokens, 0), self._head)

    def _attention(
        self, hidden: Tensor, layer: Layer, batch: Batch, keys: Tensor, values: Tensor
    ) -> Tensor:
        config = self.config
        tokens = len(hidden)
        qkv = ops.linear(hidden, *layer.qkv).reshape(tokens, -1, config.head_size)
        q = qkv[:, : config.heads]
        k = qkv[:, config.heads : -config.kv_heads]
        v = qkv[:, -config.kv_heads :]
        if layer.q_norm is not None and layer.k_norm is not None:
            ops.rms_norm(q, layer.q_norm, config.norm_eps, q)
            ops.rms_norm(k, layer.k_norm, config.norm_eps, k)
        ops.rotary_embedding(batch.positions, q, k, self._rope_table, config.head_size, True)
        scale = self._unit_scale
        ops.reshape_and_cache_flash(k, v, batch.slots, scale, scale, "auto", keys, values)
        attend = _decode if batch.most_queries == 1 else _prefill
        return ops.linear(attend(q, keys, values, batch).reshape(tokens, -1), *layer.attention_out)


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
