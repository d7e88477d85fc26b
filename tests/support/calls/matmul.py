import torch


def samples(make):
    x, t = make.floats, make.tokens
    return {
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
        "cutlass_scaled_mm": dict(
            a=make.integers(t, 32, dtype=torch.int8),
            b=make.integers(16, 32, dtype=torch.int8).T,
            scale_a=x(1, dtype=torch.float32),
            scale_b=x(1, 16, dtype=torch.float32),
            out_dtype=torch.bfloat16,
            out=x(t, 16),
        ),
    }


def variations(make, like):
    x = make.fractions
    e4m3 = dict(dtype=torch.float8_e4m3fn)
    scaled = like("cutlass_scaled_mm")
    return {
        "cutlass_scaled_mm/blocks": like(
            "cutlass_scaled_mm",
            a=x(4, 200, **e4m3),
            b=x(16, 200, **e4m3).T,
            scale_a=x(4, 2).float(),
            scale_b=x(2, 1).float(),
        ),
        "cutlass_scaled_mm/residual": like("cutlass_scaled_mm", bias=x(4, 16)),
        "i8_gemm": dict(
            c=x(4, 16),
            a=scaled["a"],
            a_scale=x(4, 1).float(),
            b=scaled["b"],
            b_scale=x(16, 1).float(),
            bias=x(4, 16),
        ),
        "gemm/transposed": dict(a=x(2, 8, 4), b=x(3, 8), trans_a=1, trans_b=1, y=x(2, 4, 3)),
        "matmul/vectors": dict(input=x(8), other=x(2, 8, 3), out=x(2, 3)),
    }
