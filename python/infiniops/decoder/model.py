"""The forward pass."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from infini import ops
from infiniops.decoder.batch import Batch
from infiniops.decoder.cache import PagedCache
from infiniops.decoder.checkpoint import Checkpoint
from infiniops.decoder.config import Config
from infiniops.decoder.layers import Projection, RmsNorm
from infiniops.decoder.layers.formats import Dense
from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.models import layer_of
from infiniops.decoder.quantization import TARGETS, Target
from infiniops.decoder.shards import WHOLE, Shard
from infiniops.decoder.tensor_files import Weights
from infiniops.decoder.weights import Cut, Source, WeightLoader
from infiniops.errors import UsageError

# Wraps the loop over the layers that are loaded, as `tqdm` does.
Progress = Callable[[range], Iterable[int]]


class Model:
    """With a `shard`, `config` has only that shard's heads. `dtype` is that of the activations.

    `quantize` rounds the layers' weights as they load. A quantized checkpoint needs its `files`.
    """

    def __init__(
        self,
        config: Config,
        source: Source,
        memory: Memory,
        dtype: str,
        shard: Shard = WHOLE,
        progress: Progress = iter,
        quantize: Target | None = None,
        files: Weights | None = None,
    ) -> None:
        if quantize not in (None, *TARGETS):
            raise UsageError(f"`quantize` must be {' or '.join(TARGETS)}, got {quantize!r}")
        if quantize and config.quantization:
            raise UsageError(
                f"the checkpoint is quantized already, by {config.quantization.method}"
            )
        heads, kv_heads = map(len, shard.heads_of(config))
        self.config = replace(config, heads=heads, kv_heads=kv_heads)
        self.memory, self.dtype, self._shard = memory, dtype, shard
        quantized = (files, config.quantization) if files and config.quantization else None
        weights = WeightLoader(
            source, memory, shard, config.hidden_size, dtype, quantized=quantized, target=quantize
        )
        columns, vocabulary = weights.share_of(config.hidden_size), Cut.whole(config.vocabulary)
        self._embedding = weights.stack(dtype, [("model.embed_tokens.weight", vocabulary)], columns)
        self._layers = [
            layer_of(config, index).load(weights, index) for index in progress(range(config.layers))
        ]
        self._final_norm = RmsNorm("model.norm", config.norm_eps).load(weights, config.hidden_size)
        self._head = (
            Dense(self._embedding, None)
            if config.tied_embedding
            else Projection(("lm_head",)).load(replace(weights, target=None), columns, vocabulary)
        )
        self._columns = slice(columns.part.start, columns.part.stop)
        self._rope_tables = list(weights.rope_tables.values())

    @staticmethod
    def load(
        checkpoint: Checkpoint,
        memory: Memory,
        dtype: str,
        shard: Shard = WHOLE,
        progress: Progress = iter,
        quantize: Target | None = None,
    ) -> "Model":
        weights = checkpoint.open_weights(dtype)
        is_tied = checkpoint.config.tied_embedding and weights.tie_head()
        model = Model(
            replace(checkpoint.config, tied_embedding=is_tied),
            lambda *key: memory.upload(weights.read(*key)),
            memory,
            dtype,
            shard,
            progress,
            quantize,
            weights,
        )
        weights.require_all_read()
        return model

    def prepare_for(self, positions: int) -> None:
        """Does the host's share of a forward pass, which a capture could not hold."""
        for table in self._rope_tables:
            table.grow_to(positions)

    def forward(self, batch: Batch, cache: PagedCache) -> Tensor:
        """Returns the logits that follow each sequence's last token."""
        self.prepare_for(batch.most_keys)
        hidden = self._embed(batch.tokens)
        for layer in self._layers:
            layer.forward(hidden, batch, cache)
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

    def _logits(self, hidden: Tensor) -> Tensor:
        norm = self._final_norm
        if self._shard.count == 1:
            return self._head.after_norm(hidden, norm, gated=False)
        normed = ops.rms_norm(hidden, norm.weight, norm.eps)
        logits = self.memory.empty([len(hidden), self.config.vocabulary], self.dtype)
        self._head.into(logits, normed[:, self._columns], None)
        self._shard.add_up(logits)
        return logits
