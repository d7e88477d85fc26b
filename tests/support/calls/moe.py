import torch

from infini import ops
from support.experts import stacked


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


def variations(make, like):
    x, layer = make.fractions, like("fused_moe")
    return {
        **_with_packed_weights(make, like),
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
