import torch


def samples(make):
    x, t = make.floats, make.tokens
    return {
        "add": dict(input=x(t, 64), other=x(t, 64), alpha=2.0, out=x(t, 64)),
        "mul": dict(input=x(t, 64), other=x(t, 64), out=x(t, 64)),
        "cast": dict(input=x(t, 64), out=x(t, 64, dtype=torch.float32)),
        "copy": dict(src=x(t, 64), non_blocking=False, out=x(t, 64)),
        "silu_and_mul": dict(input=x(t, 256), out=x(t, 128)),
        "relu": make.unary(),
        "sigmoid": make.unary(),
        "silu": make.unary(),
        "gelu": make.unary(approximate="tanh"),
        "swiglu": make.unary(gate=x(t, 64)),
        "geglu": make.unary(gate=x(t, 64)),
        "gelu_and_mul": dict(input=x(t, 256), approximate="tanh", out=x(t, 128)),
        "swigluoai_and_mul": dict(input=x(t, 256), out=x(t, 128)),
        "quick_gelu": make.unary(),
        "softcap": make.unary(cap=2.0),
        "mul_scalar": make.unary(alpha=0.3),
        "fill": make.unary(value=x()),
    }


def variations(make, like):
    x = make.fractions
    return {
        "add/broadcast": like("add", input=x(64), other=x(4, 1)),
        "fill/number": like("fill", value=2.0),
    }
