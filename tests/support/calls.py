"""One small, valid call of the hand-written operators, as keyword arguments."""

import torch

from support.attention import Scoring, int32, offsets
from support.more_calls import more_calls


def sample_calls(device, tokens=4):
    generator = torch.Generator().manual_seed(tokens)

    def x(*shape, dtype=torch.bfloat16):
        return torch.randn(shape, generator=generator).to(device, dtype)

    def ids(dtype=torch.int64):
        return torch.arange(tokens, device=device, dtype=dtype) % 8

    ends = offsets([tokens], device)
    t = tokens
    return {
        "add": dict(input=x(t, 64), other=x(t, 64), alpha=2.0, out=x(t, 64)),
        "mul": dict(input=x(t, 64), other=x(t, 64), out=x(t, 64)),
        "cast": dict(input=x(t, 64), out=x(t, 64, dtype=torch.float32)),
        "copy": dict(src=x(t, 64), non_blocking=False, out=x(t, 64)),
        "silu_and_mul": dict(input=x(t, 256), out=x(t, 128)),
        "embedding": dict(input=ids(), weight=x(8, 64), out=x(t, 64)),
        "index_select": dict(input=x(8, 64), index=ids(), dim=0, out=x(t, 64)),
        "rms_norm": dict(input=x(3, t, 128), weight=x(128), eps=1e-6, out=x(3, t, 128)),
        "fused_add_rms_norm": dict(input=x(t, 64), residual=x(t, 64), weight=x(64), epsilon=1e-6),
        "softmax": dict(input=x(t, 64), dim=1, dtype=None, out=x(t, 64)),
        "gemm": dict(a=x(t, 64), b=x(64, 32), y=x(t, 32)),
        "matmul": dict(input=x(t, 64), other=x(64, 32), out=x(t, 32)),
        "linear": dict(input=x(t, 4096), weight=x(32, 4096), bias=x(32), out=x(t, 32)),
        "fused_linear": dict(
            input=x(t, 512),
            weight=x(64, 512),
            norm_weight=x(512),
            residual=x(t, 32),
            gated=True,
            out=x(t, 32),
        ),
        "rotary_and_cache": dict(
            positions=ids(),
            query=x(t, 4, 64),
            key=x(t, 2, 64),
            value=x(t, 2, 64),
            query_norm=x(64),
            cos_sin_cache=x(8, 64),
            slot_mapping=ids(),
            eps=1e-6,
            is_neox=True,
            key_cache=x(2, 4, 2, 64),
            value_cache=x(2, 4, 2, 64),
        ),
        "rotary_embedding": dict(
            positions=ids(),
            query=x(t, 4, 64),
            key=x(t, 2, 64),
            cos_sin_cache=x(8, 64),
            head_size=64,
            is_neox=True,
        ),
        "reshape_and_cache_flash": dict(
            key=x(t, 2, 64),
            value=x(t, 2, 64),
            slot_mapping=ids(),
            k_scale=x(1, dtype=torch.float32),
            v_scale=x(1, dtype=torch.float32),
            kv_cache_dtype="auto",
            key_cache=x(2, 4, 2, 64),
            value_cache=x(2, 4, 2, 64),
        ),
        "flash_attn_varlen_func": Scoring(causal=True).varlen(
            q=x(t, 4, 64),
            k=x(t, 2, 64),
            v=x(t, 2, 64),
            cu_seqlens_q=ends,
            cu_seqlens_k=ends,
            max_seqlen_q=t,
            max_seqlen_k=t,
            out=x(t, 4, 64),
        ),
        "flash_attn_with_kvcache": Scoring().kvcache(
            q=x(t, 1, 4, 64),
            k_cache=x(4, 256, 2, 64),
            v_cache=x(4, 256, 2, 64),
            cache_seqlens=int32([300] * t, device),
            block_table=int32([3, 1], device).repeat(t, 1),
            out=x(t, 1, 4, 64),
        ),
        "argmax": dict(input=x(t, 64), dim=1, keepdim=False, out=ids()),
        "top_k_top_p_sampling_from_logits": dict(
            logits=x(t, 100),
            top_k=torch.arange(t) + 20,
            top_p=torch.full([t], 0.9),
            filter_apply_order="top_k_first",
            deterministic=True,
            check_nan=False,
            seed=1,
            out=ids(torch.int32),
        ),
    } | more_calls(x, ids, t)


NAMES = list(sample_calls("cpu"))
# Those that slot 8 must serve on any device.
SERVING = NAMES[: NAMES.index("relu")]


def tensors_of(call):
    return {name: value for name, value in call.items() if isinstance(value, torch.Tensor)}


def cloned(call):
    return call | {name: tensor.clone() for name, tensor in tensors_of(call).items()}


def same_tensors(first, second):
    return all(torch.equal(tensor, second[name]) for name, tensor in tensors_of(first).items())
