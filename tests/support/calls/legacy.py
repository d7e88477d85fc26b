import torch

from support.calls.convolution import convolution

_SAME_AS_CANONICAL = "causal_softmax gelu relu scaled_softmax sigmoid silu_and_mul softmax"


def samples(make):
    x, t = make.floats, make.tokens

    def paged():
        caches = dict(k_cache=x(1, 2, 16, 64), v_cache=x(1, 2, 16, 64))
        tables = make.integers(t, 1) * 0
        return dict(
            q=x(t, 4, 64), **caches, block_tables=tables, seq_lens=make.ids() + 1, scale=0.1
        )

    return {
        "rotary_embedding_infinilm": dict(
            input=x(t, 2, 8),
            pos_ids=make.ids(),
            sin_table=x(8, 4),
            cos_table=x(8, 4),
            is_neox=True,
            out=x(t, 2, 8),
        ),
        "paged_attention_infinilm": dict(**paged(), out=x(t, 4, 64)),
        "paged_attention_prefill_infinilm": dict(
            **paged(), cum_seq_lens_q=torch.arange(t + 1, device=make.device), out=x(t, 4, 64)
        ),
    }


def variations(make, like):
    x = make.fractions
    slots, caches = make.ids(), dict(k_cache=x(2, 2, 4, 8), v_cache=x(2, 2, 4, 8))
    return {
        **{f"{name}_infinilm": like(name) for name in _SAME_AS_CANONICAL.split()},
        **{f"{name}_infinilm": like("relu") for name in ("gelutanh", "rearrange", "zeros")},
        "conv_infinilm": convolution(x, 1, 2, dilation=[2]),
        "kv_caching_infinilm": dict(
            k=x(2, 2, 1, 8), v=x(2, 2, 1, 8), past_kv_lengths=slots[:2], **caches
        ),
        "paged_caching_infinilm": dict(k=x(4, 2, 8), v=x(4, 2, 8), slot_mapping=slots, **caches),
        "random_sample_infinilm": dict(
            logits=x(100),
            random_val=0.5,
            topp=0.9,
            topk=5,
            temperature=1.0,
            out=x(dtype=torch.int64),
        ),
        "top_k_top_p_sample_infinilm": dict(
            seed=1, offset=2, logits=x(4, 100), out=x(4, dtype=torch.int32)
        ),
        "topksoftmax_infinilm": dict(
            input=x(4, 16),
            topk=2,
            norm=True,
            values=x(4, 2, dtype=torch.float32),
            indices=x(4, 2, dtype=torch.int32),
        ),
    }
