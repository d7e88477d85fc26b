import torch


def samples(make):
    x, t = make.floats, make.tokens

    def results(*shape):
        return x(t, *shape, dtype=torch.float32)

    adjustments = dict(
        logits=x(t, 100),
        bitmask=~make.integers(t, 4),
        bias=x(100),
        output_tokens=make.integers(t, 6),
        repetition_penalty=1.5,
        frequency_penalty=make.fractions(t),
    )
    filters = dict(temperature=0.8, top_k=torch.arange(t) + 20, top_p=0.9, min_p=0.01)
    return {
        "adjust_logits": dict(**adjustments, out=results(100)),
        "filter_logits": dict(logits=x(t, 100), **filters, return_probs=False, out=results(100)),
        "sample_tokens": dict(**adjustments, **filters, seed=1, out=make.ids(torch.int32)),
        "token_logprobs": dict(
            logits=x(t, 100),
            tokens=make.ids(),
            num_logprobs=2,
            logprobs=results(3),
            logprob_tokens=make.integers(t, 3, dtype=torch.int64),
        ),
        "rejection_sample": dict(
            draft_tokens=make.integers(2 * t),
            cu_num_draft_tokens=2 * torch.arange(1, t + 1, device=make.device),
            target_probs=make.fractions(2 * t, 100),
            bonus_tokens=make.ids(),
            max_drafts=2,
            seed=1,
            out=make.integers(t, 3),
        ),
        "argmax": dict(input=x(t, 64), dim=1, keepdim=False, out=make.ids()),
        "top_k_top_p_sampling_from_logits": dict(
            logits=x(t, 100),
            top_k=torch.arange(t) + 20,
            top_p=torch.full([t], 0.9),
            filter_apply_order="top_k_first",
            deterministic=True,
            check_nan=False,
            seed=1,
            out=make.ids(torch.int32),
        ),
    }


def variations(make, like):
    x = make.fractions
    return {
        "adjust_logits/lists": like(
            "adjust_logits",
            logits=x(4, 100, dtype=torch.float32),
            bitmask_rows=make.ids().flip(0),
            bias=x(4, 2),
            bias_tokens=make.integers(4, 2),
            prompt_tokens=make.integers(4, 5),
        ),
        "filter_logits/probs": like(
            "filter_logits", logits=x(4, 100, dtype=torch.float32), return_probs=True
        ),
        "sample_tokens/logprobs": like(
            "sample_tokens",
            seed=make.ids(),
            num_logprobs=2,
            processed_logprobs=True,
            logprobs=x(4, 3, dtype=torch.float32),
            logprob_tokens=make.integers(4, 3),
        ),
        "rejection_sample/draft_probs": like(
            "rejection_sample", draft_probs=x(8, 100), offset=make.ids()
        ),
        "argmax/whole": like("argmax", dim=None, keepdim=True, out=x(1, 1, dtype=torch.int64)),
        "top_k_top_p_sampler": dict(
            k=torch.ones(4, dtype=torch.int32), logits=x(4, 100), out=x(4, dtype=torch.int32)
        ),
        "top_k_top_p_sampling_from_logits/indices": like(
            "top_k_top_p_sampling_from_logits", indices=make.ids()[:3], out=x(3, dtype=torch.int64)
        ),
        "top_k_top_p_sampling_from_logits/tensors": like(
            "top_k_top_p_sampling_from_logits",
            offset=make.ids()[:1],
            temperature=x(1, dtype=torch.float32),
        ),
    }
