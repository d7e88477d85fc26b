"""A small, valid call of each hand-written operator that a dense decoder does not need."""

import torch


def more_calls(x, ids, t):
    """`x(*shape)` makes floats, and `ids(dtype)` an index below 8 for each of the `t` tokens."""
    f32, i32 = torch.float32, torch.int32

    def unary(**more):
        return dict(input=x(t, 64), **more, out=x(t, 64))

    def integers(*shape, dtype=i32):
        return (x(*shape).abs() * 2).to(dtype)

    def routed(ids_name):
        return {"topk_weights": x(t, 4, dtype=f32), ids_name: integers(t, 4)}

    def paged():
        caches = dict(k_cache=x(1, 2, 16, 64), v_cache=x(1, 2, 16, 64))
        return dict(
            q=x(t, 4, 64), **caches, block_tables=integers(t, 1) * 0, seq_lens=ids() + 1, scale=0.1
        )

    return {
        **{name: unary() for name in ("relu", "sigmoid", "silu", "causal_softmax")},
        "gelu": unary(approximate="tanh"),
        "swiglu": unary(gate=x(t, 64)),
        "fill": unary(value=x()),
        "scaled_softmax": unary(scale=0.5),
        "add_rms_norm": dict(
            input=x(t, 64), residual=x(t, 64), weight=x(64), out=x(t, 64), residual_out=x(t, 64)
        ),
        "cutlass_scaled_mm": dict(
            a=integers(t, 32, dtype=torch.int8),
            b=integers(16, 32, dtype=torch.int8).T,
            scale_a=x(1, dtype=f32),
            scale_b=x(1, 16, dtype=f32),
            out_dtype=torch.bfloat16,
            out=x(t, 16),
        ),
        "conv1d": dict(
            input=x(t, 2, 9),
            weight=x(4, 2, 3),
            stride=[1],
            padding="same",
            dilation=[1],
            groups=1,
            out=x(t, 4, 9),
        ),
        "scaled_dot_product_attention": dict(
            query=x(t, 3, 8), key=x(t, 5, 8), value=x(t, 5, 4), out=x(t, 3, 4)
        ),
        "reshape_and_cache": dict(
            key=x(t, 2, 8),
            value=x(t, 2, 8),
            slot_mapping=ids(),
            k_scale=x(dtype=f32),
            v_scale=x(dtype=f32),
            kv_cache_dtype="auto",
            key_cache=x(2, 2, 2, 4, 4),
            value_cache=x(2, 2, 8, 4),
        ),
        "topk_softmax": dict(gating_output=x(t, 16), renormalize=True, **routed("topk_indices")),
        "topk_sigmoid": dict(
            gating_output=x(t, 16),
            renormalize=True,
            routed_scaling_factor=2.0,
            **routed("topk_ids"),
        ),
        "grouped_topk": dict(
            scores=x(t, 16),
            bias=x(16),
            num_expert_group=4,
            topk_group=2,
            topk=4,
            renormalize=True,
            routed_scaling_factor=1.0,
            scoring_func=1,
            topk_values=x(t, 4, dtype=f32),
            topk_indices=integers(t, 4),
        ),
        "moe_sum": dict(input=x(t, 4, 64), output=x(t, 64)),
        "rotary_embedding_infinilm": dict(
            input=x(t, 2, 8),
            pos_ids=ids(),
            sin_table=x(8, 4),
            cos_table=x(8, 4),
            is_neox=True,
            out=x(t, 2, 8),
        ),
        "paged_attention_infinilm": dict(**paged(), out=x(t, 4, 64)),
        "paged_attention_prefill_infinilm": dict(
            **paged(), cum_seq_lens_q=torch.arange(t + 1, device=ids().device), out=x(t, 4, 64)
        ),
    }
