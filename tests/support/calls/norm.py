import torch


def samples(make):
    x, t = make.floats, make.tokens
    return {
        "rms_norm": dict(input=x(3, t, 128), weight=x(128), eps=1e-6, out=x(3, t, 128)),
        "fused_add_rms_norm": dict(input=x(t, 64), residual=x(t, 64), weight=x(64), epsilon=1e-6),
        "softmax": dict(input=x(t, 64), dim=1, dtype=None, out=x(t, 64)),
        "causal_softmax": make.unary(),
        "scaled_softmax": make.unary(scale=0.5),
        "add_rms_norm": dict(
            input=x(t, 64), residual=x(t, 64), weight=x(64), out=x(t, 64), residual_out=x(t, 64)
        ),
    }


def variations(make, like):
    x = make.fractions
    return {
        "softmax/widening": like("softmax", dtype=torch.float32, out=x(4, 64, dtype=torch.float32)),
    }
