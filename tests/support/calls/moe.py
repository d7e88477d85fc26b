import torch

from infini import ops
from support.experts import stacked
from support.marlin import UINT4B8


def samples(make):
    x, t = make.floats, make.tokens

    def routed(ids_name):
        return {"topk_weights": x(t, 4, dtype=torch.float32), ids_name: make.integers(t, 4)}

    return {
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
            topk_values=x(t, 4, dtype=torch.float32),
            topk_indices=make.integers(t, 4),
        ),
        "moe_sum": dict(input=x(t, 4, 64), output=x(t, 64)),
        "fused_moe": dict(
            input=x(t, 64),
            gate_up=x(4, 64, 64),
            down=x(4, 64, 32),
            topk_weights=x(t, 2, dtype=torch.float32),
            topk_ids=make.integers(t, 2) % 4,
            residual=x(t, 64),
            out=x(t, 64),
        ),
        "grouped_linear": dict(
            input=x(t, 64),
            weight=x(4, 32, 64),
            topk_ids=make.integers(t, 2) % 4,
            bias=x(4, 32),
            out=x(t, 2, 32),
        ),
    }


def _with_packed_weights(make, like):
    if not hasattr(ops, "pack_awq"):  # In a trimmed build.
        return {}

    def packed(n, k):
        return stacked("awq", 4, n, k, make.device)[0]

    return {
        "fused_moe/packed": like("fused_moe", gate_up=packed(64, 64), down=packed(64, 32)),
        "grouped_linear/packed": like("grouped_linear", weight=packed(32, 64)),
    }


def _of_the_original(make):
    x, integers = make.floats, make.integers

    def routes(length):
        order = torch.arange(8, dtype=torch.int32, device=make.device)
        return {"sorted_token_ids": order, "expert_ids": order[:2].clone(), length: order[-1:] + 1}

    return {
        "get_cutlass_moe_mm_data": dict(
            topk_ids=integers(4, 2) % 3,
            num_experts=3,
            n=64,
            k=32,
            expert_offsets=integers(4),
            problem_sizes1=integers(3, 3),
            problem_sizes2=integers(3, 3),
            input_permutation=integers(8),
            output_permutation=integers(8),
            blockscale_offsets=integers(4),
        ),
        "moe_wna16_gemm": dict(
            input=x(4, 32),
            b_qweight=integers(2, 16, 16, dtype=torch.uint8),
            b_scales=x(2, 16, 2),
            **routes("num_tokens_post_pad"),
            top_k=2,
            block_size_m=4,
            output=x(4, 2, 16),
        ),
        "moe_wna16_marlin_gemm": dict(
            a=x(4, 32),
            b_q_weight=integers(2, 2, 128),
            b_scales=x(2, 1, 64),
            **routes("num_tokens_past_padded"),
            topk_weights=x(4, 2, dtype=torch.float32),
            moe_block_size=4,
            top_k=2,
            mul_topk_weights=True,
            b_type_id=UINT4B8,
            size_m=4,
            size_n=64,
            size_k=32,
            out=x(8, 64),
        ),
    }


def variations(make, like):
    x, layer = make.fractions, like("fused_moe")
    return {
        **_with_packed_weights(make, like),
        **_of_the_original(make),
        "grouped_topk/no bias": like("grouped_topk", "bias"),
        "moe_fused_dense": dict(
            output=layer["out"],
            hidden_states=layer["input"],
            w13=layer["gate_up"],
            w2=layer["down"],
            topk_weights=layer["topk_weights"],
            topk_ids=layer["topk_ids"],
            sorted_token_ids=x(20, dtype=torch.int32),
            expert_ids=x(5, dtype=torch.int32),
            num_tokens_post_padded=x(1, dtype=torch.int32),
            block_size=4,
        ),
        "moe_align_block_size": dict(
            topk_ids=x(1, 1, dtype=torch.int32),
            num_experts=3,
            block_size=4,
            sorted_token_ids=x(4, dtype=torch.int32),
            experts_ids=x(1, dtype=torch.int32),
            num_tokens_post_pad=x(1, dtype=torch.int32),
        ),
    }
