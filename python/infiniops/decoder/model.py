"""The forward pass."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from infini import ops
from infiniops.decoder.batch import Batch
from infiniops.decoder.cache import PagedCache
from infiniops.decoder.config import Config
from infiniops.decoder.layers import Projection, RmsNorm
from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.models import layer_of
from infiniops.decoder.quantization import TARGETS, Activations, Target
from infiniops.decoder.shards import WHOLE, Shard
from infiniops.decoder.sources import AnyCheckpoint
from infiniops.decoder.tensor_files import Weights
from infiniops.decoder.weights import Cut, Source, WeightLoader
from infiniops.errors import UsageError

# Wraps the loop over the layers that are loaded, as `tqdm` does.
Progress = Callable[[range], Iterable[int]]
_DTYPES = "float32", "float16", "bfloat16"


class Model:
    """With a `shard`, `config` has only that shard's heads. `dtype` is that of the activations.

    `quantize` rounds the layers' weights as they load. A quantized checkpoint needs its `files`.
    With `int8_input`, quantized products may round their inputs. With `weight_only`, the inputs
    that an fp8 or W8A8 model would quantize are left as they are.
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
        int8_input: bool = False,
        weight_only: bool = False,
    ) -> None:
        if quantize not in (None, *TARGETS):
            raise UsageError(f"`quantize` must be {' or '.join(TARGETS)}, got {quantize!r}")
        if quantize and config.quantization:
            raise UsageError(
                f"the checkpoint is quantized already, by {config.quantization.method}"
            )
        heads, kv_heads = map(len, shard.heads_of(config))
        self.config = replace(config, heads=heads, kv_heads=kv_heads)
        if config.delta:
            heads, kv_heads = map(len, shard.heads_of(config.delta))
            delta = replace(config.delta, heads=heads, kv_heads=kv_heads)
            self.config = replace(self.config, delta=delta)
        self.memory, self.dtype, self._shard = memory, dtype, shard
        stored = config.quantization if files else None
        if stored and stored.refusal and not weight_only:
            raise UsageError(
                f"{stored.refusal}. --weight-only, or `weight_only`, leaves the inputs unquantized"
            )
        activations = Activations() if quantize == "fp8" else stored.activations if stored else None
        weights = WeightLoader(
            source,
            memory,
            shard,
            config.hidden_size,
            dtype,
            files=files,
            quantization=stored,
            target=quantize,
            int8_input=int8_input,
            activations=None if weight_only else activations,
        )
        columns, vocabulary = weights.share_of(config.hidden_size), Cut.whole(config.vocabulary)
        self._embedding = Projection(("model.embed_tokens",)).load_table(
            weights, columns, vocabulary
        )
        self._layers = [
            layer_of(config, index).load(weights, index) for index in progress(range(config.layers))
        ]
        final_norm = RmsNorm("model.norm", config.norm_eps, config.norm_offset)
        self._final_norm = final_norm.load(weights, config.hidden_size)
        self._head = (
            self._embedding
            if config.tied_embedding
            else Projection(("lm_head",)).load_table(weights, columns, vocabulary)
        )
        self.quantizes_inputs = bool(weights.with_quantized_inputs)
        self._columns = slice(columns.part.start, columns.part.stop)
        self._rope_tables = list(weights.rope_tables.values())

    @staticmethod
    def load(
        checkpoint: AnyCheckpoint,
        memory: Memory,
        dtype: str,
        shard: Shard = WHOLE,
        progress: Progress = iter,
        quantize: Target | None = None,
        int8_input: bool = False,
        weight_only: bool = False,
    ) -> "Model":
        if not any(np.dtype(each) == dtype for each in _DTYPES):
            raise UsageError(f"`dtype` must be {' or '.join(_DTYPES)}, got {dtype!r}")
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
            int8_input,
            weight_only,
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
        hidden = _scale(self._embed(batch.tokens), self.config.embedding_scale)
        for layer in self._layers:
            layer.forward(hidden, batch, cache)
        if batch.most_queries > 1:
            hidden = ops.index_select(hidden, batch.last_tokens, 0)
        logits = _scale(self._logits(hidden), self.config.logit_scale)
        if self.config.logit_cap:
            ops.softcap(logits, self.config.logit_cap, logits)
        return logits

    def _embed(self, tokens: Tensor) -> Tensor:
        hidden = self.memory.empty([len(tokens), self.config.hidden_size], self.dtype)
        if self._shard.count == 1:
            self._embedding.look_up(hidden, tokens)
            return hidden
        ops.fill(hidden, 0.0, hidden)
        self._embedding.look_up(hidden[:, self._columns], tokens)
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


def _scale(x: Tensor, factor: float) -> Tensor:
    """In place. `mul` would round the factor to the dtype."""
    if factor != 1:
        ops.add(x, x, factor - 1, x)
    return x
