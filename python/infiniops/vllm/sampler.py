"""The filters and the draw, in the V2 model runner and 0.24's V1.

vLLM has no registry for samplers. Penalties, biases and log-probabilities stay with it.
"""

from typing import Any

import torch
from torch import Tensor
from vllm.v1.sample.ops import topk_topp_sampler
from vllm.v1.worker.gpu.sample.sampler import Sampler

from infini import ops
from infiniops.vllm.plugin import RELEASE


def _draw(logits: Tensor, **settings: Any) -> Tensor:
    tokens = logits.new_empty(len(logits), dtype=torch.int64)
    ops.sample_tokens(logits, out=tokens, **settings)
    return tokens.clamp_(min=0)  # A row that allows nothing gives -1, which vLLM would embed.


def _wants_filtered_logits(sampler: Any) -> bool:
    return sampler.logprobs_mode in ("processed_logits", "processed_logprobs")


def _sample_in_v1(
    self: Any,
    logits: Tensor,
    generators: dict[int, torch.Generator],
    k: Tensor | None,
    p: Tensor | None,
) -> tuple[Tensor, Tensor | None]:
    seeds = logits.new_empty(len(logits), dtype=torch.int64).random_()
    for row, generator in generators.items():  # The requests that have a seed.
        seeds[row].random_(generator=generator)
    tokens = _draw(logits, top_k=k, top_p=p, seed=seeds, offset=0)
    if not _wants_filtered_logits(self):
        return tokens, None
    logits = ops.filter_logits(logits, top_k=k, top_p=p)
    return tokens, logits if self.logprobs_mode == "processed_logits" else logits.log_softmax(-1)


def _sample_in_v2(
    self: Any,
    processed_logits: Tensor,
    expanded_idx_mapping: Tensor,
    idx_mapping_np: Any,
    pos: Tensor,
    top_k: Tensor | None,
    top_p: Tensor | None,
    use_fused_sampler: bool = False,
) -> tuple[Tensor, Tensor]:
    logits, states = processed_logits, self.sampling_states
    tokens = _draw(
        logits,
        # The logits are divided already, so only a greedy request's 0 is left to tell.
        temperature=states.temperature.gpu[expanded_idx_mapping].sign(),
        top_k=top_k,
        top_p=top_p,
        seed=states.seeds.gpu[expanded_idx_mapping],
        offset=pos,
    )
    if _wants_filtered_logits(self):
        logits = ops.filter_logits(logits, top_k=top_k, top_p=top_p)
    return tokens, logits


def _needs_adjusting(sampler: Any, host_rows: Any) -> bool:
    uses = (
        sampler.logit_bias_state.use_logit_bias,
        sampler.penalties_state.use_penalty,
        sampler.bad_words_state.num_bad_words.np,
    )
    return any(each[host_rows].any() for each in uses)


def _process_and_sample(
    self: Any,
    logits: Tensor,
    rows: Tensor,
    host_rows: Any,
    pos: Tensor,
    *history: Tensor,
    return_logprobs: bool = False,
) -> tuple[Tensor, Tensor]:
    """In vLLM 0.24, the draw has no method of its own. Most steps need no copy of the logits."""
    states = self.sampling_states
    top_k, top_p = states.get_top_k_top_p(rows, host_rows)
    if _needs_adjusting(self, host_rows) or _wants_filtered_logits(self):
        logits = self.apply_sampling_params(
            logits, rows, host_rows, pos, *history, skip_top_k_top_p=True
        )
        return _sample_in_v2(self, logits, rows, host_rows, pos, top_k, top_p)
    if not states.temperature.np[host_rows].any():
        return _draw(logits, temperature=0), logits
    tokens = _draw(
        logits,
        temperature=states.temperature.gpu[rows],
        min_p=states.min_p.gpu[rows] if states.min_p.np[host_rows].any() else None,
        top_k=top_k,
        top_p=top_p,
        seed=states.seeds.gpu[rows],
        offset=pos,
    )
    return tokens, logits


def install() -> None:
    if RELEASE == "0.24":
        v1 = topk_topp_sampler.TopKTopPSampler
        v1.forward_native = v1.forward_cuda = v1.forward_cpu = _sample_in_v1
        Sampler.sample = _process_and_sample
    else:
        Sampler._sample_random = _sample_in_v2
