"""The sample calls, with one for each remaining name, and variations as `name/variation`."""

import torch

from support.builds import ROOT
from support.calls import sample_calls

HAND_WRITTEN = sorted(path.stem for path in ROOT.glob("schema/*/*.yaml"))
_SAME_AS_CANONICAL = "causal_softmax gelu relu scaled_softmax sigmoid silu_and_mul softmax"


def every_call(device):
    calls = sample_calls(device)

    def x(*shape, dtype=torch.bfloat16):
        return torch.rand(shape).to(device, dtype)

    def like(name, *dropped, **changes):
        return {key: value for key, value in calls[name].items() if key not in dropped} | changes

    def convolution(dims, size, **changes):
        shapes = dict(
            input=[2, 4, *[6] * dims], weight=[4, 2, *[3] * dims], out=[2, 4, *[size] * dims]
        )
        plain = dict(stride=[1], padding=[0], dilation=[1], groups=2)
        return {key: x(*shape) for key, shape in shapes.items()} | plain | changes

    f32, i32, i64 = torch.float32, torch.int32, torch.int64
    draw = dict(logits=x(4, 100), out=x(4, dtype=i32))
    caches = dict(k_cache=x(2, 2, 4, 8), v_cache=x(2, 2, 4, 8))
    one, slots = x(1, dtype=f32), calls["reshape_and_cache"]["slot_mapping"]
    return (
        calls
        | {f"{name}_infinilm": like(name) for name in _SAME_AS_CANONICAL.split()}
        | {f"{name}_infinilm": like("relu") for name in ("gelutanh", "rearrange", "zeros")}
        | {
            "add/broadcast": like("add", input=x(64), other=x(4, 1)),
            "argmax/whole": like("argmax", dim=None, keepdim=True, out=x(1, 1, dtype=i64)),
            "cat": dict(tensors=[x(2, 3), x(2, 4)], dim=-1, out=x(2, 7)),
            "conv2d": convolution(2, 3, stride=[2], padding=[1, 1]),
            "conv3d": convolution(3, 4, padding="valid"),
            "conv_infinilm": convolution(1, 2, dilation=[2]),
            "convolution": convolution(2, 14, stride=[2], transposed=True, output_padding=[1]),
            "embedding/limited": like(
                "embedding", max_norm=1.0, norm_type=2.0, scale_grad_by_freq=False, sparse=False
            ),
            "fill/number": like("fill", value=2.0),
            "flash_attn_varlen_func/lse": like(
                "flash_attn_varlen_func",
                return_attn_probs=True,
                softmax_lse=x(4, 4, dtype=f32),
                s_dmask=x(0),
            ),
            "flash_attn_with_kvcache/appending": like(
                "flash_attn_with_kvcache",
                "block_table",
                k=x(4, 1, 2, 64),
                v=x(4, 1, 2, 64),
                cache_seqlens=7,
                return_softmax_lse=True,
                softmax_lse=x(4, 4, 1, dtype=f32),
            ),
            "gemm/transposed": dict(a=x(2, 8, 4), b=x(3, 8), trans_a=1, trans_b=1, y=x(2, 4, 3)),
            "kv_caching_infinilm": dict(
                k=x(2, 2, 1, 8), v=x(2, 2, 1, 8), past_kv_lengths=slots[:2], **caches
            ),
            "matmul/vectors": dict(input=x(8), other=x(2, 8, 3), out=x(2, 3)),
            "moe_align_block_size": dict(
                topk_ids=x(1, 1, dtype=i32),
                num_experts=3,
                block_size=4,
                sorted_token_ids=x(4, dtype=i32),
                experts_ids=x(1, dtype=i32),
                num_tokens_post_pad=x(1, dtype=i32),
            ),
            "paged_caching_infinilm": dict(
                k=x(4, 2, 8), v=x(4, 2, 8), slot_mapping=slots, **caches
            ),
            "random_sample_infinilm": dict(
                logits=x(100), random_val=0.5, topp=0.9, topk=5, temperature=1.0, out=x(dtype=i64)
            ),
            "scaled_dot_product_attention/grouped": dict(
                query=x(2, 4, 3, 8),
                key=x(2, 5, 8),
                value=x(2, 5, 6),
                enable_gqa=True,
                out=x(2, 4, 3, 6),
            ),
            "softmax/widening": like("softmax", dtype=f32, out=x(4, 64, dtype=f32)),
            "top_k_top_p_sample_infinilm": dict(seed=1, offset=2, **draw),
            "top_k_top_p_sampler": dict(k=torch.ones(4, dtype=i32), **draw),
            "top_k_top_p_sampling_from_logits/tensors": like(
                "top_k_top_p_sampling_from_logits", offset=slots[:1], temperature=one
            ),
            "topksoftmax_infinilm": dict(
                input=x(4, 16),
                topk=2,
                norm=True,
                values=x(4, 2, dtype=f32),
                indices=x(4, 2, dtype=i32),
            ),
        }
    )
