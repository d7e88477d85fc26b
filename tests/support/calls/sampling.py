import torch


def samples(make):
    x, t = make.floats, make.tokens
    return {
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
