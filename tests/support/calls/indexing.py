def samples(make):
    x, t = make.floats, make.tokens
    return {
        "embedding": dict(input=make.ids(), weight=x(8, 64), out=x(t, 64)),
        "index_select": dict(input=x(8, 64), index=make.ids(), dim=0, out=x(t, 64)),
    }


def variations(make, like):
    x = make.fractions
    return {
        "cat": dict(tensors=[x(2, 3), x(2, 4)], dim=-1, out=x(2, 7)),
        "embedding/limited": like(
            "embedding", max_norm=1.0, norm_type=2.0, scale_grad_by_freq=False, sparse=False
        ),
    }
