import torch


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
    }


def variations(make, like):
    x = make.fractions
    return {
        "moe_align_block_size": dict(
            topk_ids=x(1, 1, dtype=torch.int32),
            num_experts=3,
            block_size=4,
            sorted_token_ids=x(4, dtype=torch.int32),
            experts_ids=x(1, dtype=torch.int32),
            num_tokens_post_pad=x(1, dtype=torch.int32),
        ),
    }
