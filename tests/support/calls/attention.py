import torch

from support.attention import Scoring, int32, offsets


def samples(make):
    x, t = make.floats, make.tokens
    ends = offsets([t], make.device)
    return {
        "rotary_and_cache": dict(
            positions=make.ids(),
            query=x(t, 4, 64),
            key=x(t, 2, 64),
            value=x(t, 2, 64),
            query_norm=x(64),
            cos_sin_cache=x(8, 64),
            slot_mapping=make.ids(),
            eps=1e-6,
            is_neox=True,
            key_cache=x(2, 4, 2, 64),
            value_cache=x(2, 4, 2, 64),
        ),
        "rotary_embedding": dict(
            positions=make.ids(),
            query=x(t, 4, 64),
            key=x(t, 2, 64),
            cos_sin_cache=x(8, 64),
            head_size=64,
            is_neox=True,
        ),
        "reshape_and_cache_flash": dict(
            key=x(t, 2, 64),
            value=x(t, 2, 64),
            slot_mapping=make.ids(),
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
            cache_seqlens=int32([300] * t, make.device),
            block_table=int32([3, 1], make.device).repeat(t, 1),
            out=x(t, 1, 4, 64),
        ),
        "concat_and_cache_mla": dict(
            kv_c=x(t, 64),
            k_pe=x(t, 16),
            slot_mapping=make.ids(),
            scale=x(1, dtype=torch.float32),
            kv_cache=x(2, 4, 80),
        ),
        "flash_mla_with_kvcache": dict(
            q=x(t, 1, 4, 80),
            k_cache=x(4, 256, 80),
            block_table=int32([3, 1], make.device).repeat(t, 1),
            cache_seqlens=int32([300] * t, make.device),
            head_dim_v=64,
            out=x(t, 1, 4, 64),
        ),
        "merge_attn_states": dict(
            prefix_output=x(t, 2, 64),
            prefix_lse=x(2, t, dtype=torch.float32),
            suffix_output=x(t, 2, 64),
            suffix_lse=x(2, t, dtype=torch.float32),
            output=x(t, 2, 64),
            output_lse=x(2, t, dtype=torch.float32),
        ),
        "scaled_dot_product_attention": dict(
            query=x(t, 3, 8), key=x(t, 5, 8), value=x(t, 5, 4), out=x(t, 3, 4)
        ),
        "reshape_and_cache": dict(
            key=x(t, 2, 8),
            value=x(t, 2, 8),
            slot_mapping=make.ids(),
            k_scale=x(dtype=torch.float32),
            v_scale=x(dtype=torch.float32),
            kv_cache_dtype="auto",
            key_cache=x(2, 2, 2, 4, 4),
            value_cache=x(2, 2, 8, 4),
        ),
    }


def variations(make, like):
    x = make.fractions
    heads = dict(num_heads_q=2, num_heads_k=1, num_heads_v=1, head_dim=16)
    packed = dict(qkv=x(4, 64), **heads, q_weight=x(16), k_weight=x(16))
    return {
        "fused_qk_norm": packed,
        "fused_qk_norm_rope": packed | dict(cos_sin_cache=x(8, 16), position_ids=make.ids()),
        "mrope": dict(q=x(4, 32), k=x(4, 16), cos=x(8, 4), sin=x(8, 4), p=make.ids().repeat(3, 1))
        | dict(head=16, rot=8, st=2, sh=1, sw=1, qo=x(4, 32), ko=x(4, 16)),
        "separate_table_rope": dict(
            input=x(4, 2, 8),
            positions=make.ids(),
            sin_table=x(8, 4),
            cos_table=x(8, 4),
            out=x(4, 2, 8),
        ),
        "flash_attn_varlen_func/lse": like(
            "flash_attn_varlen_func",
            return_attn_probs=True,
            softmax_lse=x(4, 4, dtype=torch.float32),
            s_dmask=x(0),
        ),
        "flash_attn_varlen_func/step": like(
            "flash_attn_varlen_func",
            seqused_k=int32([3], make.device),
            sinks=x(4),
            tree_mask=x(4, 2) > 0.5,
        ),
        "flash_attn_with_kvcache/tree": like(
            "flash_attn_with_kvcache", sinks=x(4), tree_mask=x(4, 1, 2) > 0.5
        ),
        "flash_attn_with_kvcache/appending": like(
            "flash_attn_with_kvcache",
            "block_table",
            k=x(4, 1, 2, 64),
            v=x(4, 1, 2, 64),
            cache_seqlens=7,
            return_softmax_lse=True,
            softmax_lse=x(4, 4, 1, dtype=torch.float32),
        ),
        "scaled_dot_product_attention/grouped": dict(
            query=x(2, 4, 3, 8),
            key=x(2, 5, 8),
            value=x(2, 5, 6),
            enable_gqa=True,
            out=x(2, 4, 3, 6),
        ),
    }
