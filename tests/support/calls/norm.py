import torch


def samples(make):
    x, t = make.floats, make.tokens
    return {
        "rms_norm": dict(input=x(3, t, 128), weight=x(128), eps=1e-6, out=x(3, t, 128)),
        "fused_add_rms_norm": dict(input=x(t, 64), residual=x(t, 64), weight=x(64), epsilon=1e-6),
        "layer_norm": make.unary(weight=x(64), bias=x(64), eps=1e-5),
        "gated_rms_norm": make.unary(gate=x(t, 64), weight=x(64)),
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
        "layer_norm/residual": like("layer_norm", residual=x(4, 64)),
        "rms_norm/offset": like("rms_norm", weight_offset=1.0),
        "fused_qk_rms_norm": dict(
            q=x(4, 2, 8),
            kv=x(4, 1, 16),
            q_weight=x(8),
            kv_weight=x(16),
            q_output=x(4, 2, 8),
            kv_output=x(4, 1, 16),
        ),
        "softmax/widening": like("softmax", dtype=torch.float32, out=x(4, 64, dtype=torch.float32)),
    }
