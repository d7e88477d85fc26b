"""Gated DeltaNet: a short convolution, and then the delta rule. Ranks divide its heads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from infini import ops
from infiniops.decoder.batch import Batch
from infiniops.decoder.config import DeltaHeads
from infiniops.decoder.layers.formats import Linear
from infiniops.decoder.layers.layer import Mix
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.layers.norm import LoadedNorm, norm_weight
from infiniops.decoder.layers.state import Pools, Recurrent, State
from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader, end_to_end

_Rows = Sequence[tuple[str, Cut]]


@dataclass(frozen=True)
class DeltaNet:
    module: str
    sizes: DeltaHeads
    # Whether two projections hold all the inputs, key head by key head, as Qwen3-Next's do.
    is_by_key_head: bool

    @property
    def state(self) -> State:
        sizes = self.sizes
        channels = 2 * sizes.kv_heads * sizes.key_size + sizes.heads * sizes.value_size
        return Recurrent(
            {
                "inputs": ((sizes.taps - 1, channels), None),
                "matrices": ((sizes.heads, sizes.value_size, sizes.key_size), "float32"),
            }
        )

    def load(self, weights: WeightLoader, layer: int) -> Mix:
        return _LoadedDeltaNet(self, weights.within(self.module), layer).mix


def _by_key_head(module: str, groups: int, cuts: Sequence[Cut]) -> _Rows:
    """The rows of each cut in turn, where each of `groups` has its share of them all together."""
    size, rows, first = sum(each.size for each in cuts), [], 0
    for cut in cuts:
        share = cut.size // groups
        for group in range(groups):
            start = max(cut.part.start - group * share, 0)
            stop = min(cut.part.stop - group * share, share)
            if start < stop:
                base = group * size // groups + first
                rows.append((module, Cut(size, range(base + start, base + stop))))
        first += share
    return rows


def _product(weights: WeightLoader, rows: _Rows) -> Linear:
    modules, cuts = zip(*rows, strict=True)
    return Projection(modules).load(weights, Cut.whole(weights.hidden_size), *cuts)


class _LoadedDeltaNet:
    def __init__(self, net: DeltaNet, weights: WeightLoader, layer: int) -> None:
        sizes, dtype = net.sizes, weights.activation_dtype
        heads, key_heads = weights.shard.heads_of(sizes)
        own = Cut(sizes.heads, heads)
        k, v = Cut(sizes.kv_heads, key_heads).times(sizes.key_size), own.times(sizes.value_size)
        qkv = end_to_end([k, k, v])
        if net.is_by_key_head:
            qkvz = _by_key_head("in_proj_qkvz", sizes.kv_heads, [k, k, v, v])
            ba = _by_key_head("in_proj_ba", sizes.kv_heads, [own, own])
        else:
            qkvz = [*(("in_proj_qkv", each) for each in qkv), ("in_proj_z", v)]
            ba = [("in_proj_b", own), ("in_proj_a", own)]
        self._qkvz = _product(weights, qkvz)
        self._ba = _product(replace(weights, target=None), ba)  # Too small to gain by rounding.
        rows = [("conv1d.weight", each) for each in qkv]
        taps = weights.stack(dtype, rows, Cut.whole(1), Cut.whole(sizes.taps))
        # The channels lie side by side in memory, in the taps as in the state.
        self._taps = weights.memory.empty(taps.shape[::-1], dtype).swapaxes(0, 2)
        ops.cast(taps, self._taps)
        self._a_log, self._dt_bias = (
            weights.stack("float32", [(name, own)]) for name in ("A_log", "dt_bias")
        )
        self._norm = norm_weight(weights, "norm", sizes.value_size)
        self._output = Projection(("out_proj",)).load(weights, v, Cut.whole(weights.hidden_size))

        self._layer, self._heads = layer, len(heads)
        self._keys, self._channels = len(k.part), len(taps)
        self._as_keys = 1, -1, len(key_heads), sizes.key_size
        self._as_values = 1, -1, len(heads), sizes.value_size

    def mix(
        self, hidden: Tensor, norm: LoadedNorm, residual: Tensor | None, batch: Batch, pools: Pools
    ) -> None:
        state, keys = pools.layers[self._layer], self._keys
        requests = dict(
            cu_seqlens=batch.query_offsets,
            initial_state_indices=batch.state_rows,
            final_state_indices=batch.state_rows,
            has_initial_state=batch.has_state,
        )
        qkvz = self._qkvz.after_norm(hidden, norm, gated=False)[None]
        ba = self._ba.after_norm(hidden, norm, gated=False)[None]
        inputs, z = qkvz[..., : self._channels], qkvz[..., self._channels :]
        qkv: Tensor = ops.causal_conv1d(
            inputs, self._taps, state["inputs"].swapaxes(1, 2), silu=True, **requests
        )
        g, beta = ops.fused_gated_delta_net_gating(
            self._a_log, ba[..., self._heads :], ba[..., : self._heads], self._dt_bias
        )
        heads: Tensor = ops.chunk_gated_delta_rule(
            qkv[..., :keys].reshape(self._as_keys),
            qkv[..., keys : 2 * keys].reshape(self._as_keys),
            qkv[..., 2 * keys :].reshape(self._as_values),
            g,
            beta,
            state["matrices"],
            use_qk_l2norm=True,
            **requests,
        )
        ops.gated_rms_norm(heads, z.reshape(self._as_values), self._norm, norm.eps, heads)
        self._output.into(hidden, heads.reshape(len(hidden), -1), residual)
