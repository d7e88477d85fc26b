"""Inputs for the ATen functions that no OpInfo sample reaches."""

import torch

# Exposed, but their arguments are of kinds that `Tensor` cannot describe.
_COMPLEX = """_fft_c2c _fft_c2r _fft_r2c complex fft_fft fft_fft2 fft_fftn fft_ifft fft_ifft2
    fft_ifftn fft_ihfft fft_ihfft2 fft_ihfftn fft_rfft fft_rfft2 fft_rfftn linalg_eig
    linalg_eigvals polar"""
_SPARSE_OR_OPAQUE = "hspmm mkldnn_adaptive_avg_pool2d sparse_sampled_addmm sspaddmm"
NEVER_CALLED = f"{_COMPLEX} {_SPARSE_OR_OPAQUE}".split()

GPU_ONLY = [
    "_conv_depthwise2d.out",
    "addmm.dtype_out",
    "baddbmm.dtype_out",
    "batch_norm_elemt.out",
    "bmm.dtype_out",
    "cudnn_convolution.out",
    "mm.dtype_out",
]


def written_samples(name):
    """Arguments by ATen's names for them."""
    generator = torch.Generator().manual_seed(0)

    def x(*shape, dtype=torch.float32):
        return (10 * torch.rand(shape, generator=generator)).to(dtype)

    def convolution(rank, **more):
        ones = [1] * rank
        tensors = dict(self=x(1, 2, *[4] * rank), weight=x(2, 2, *[2] * rank), bias=x(2))
        return (
            dict(kernel_size=[2] * rank, stride=ones, padding=ones, dilation=ones, **tensors) | more
        )

    def resampling(rank, source="self", **more):
        sizes = dict(output_size=[4] * rank, input_size=[1, 2, *[3] * rank], align_corners=False)
        return {source: x(1, 2, *[3 if source == "self" else 4] * rank)} | sizes | more

    def unbiased(sample):
        return {key: value for key, value in sample.items() if key != "bias"}

    square, index, half = x(4, 4), torch.tensor([0, 1, 1, 3]), torch.float16
    halves = dict(mat2=x(8, 8, dtype=half), out_dtype=torch.float32)
    statistics = dict(weight=x(4), bias=x(4), mean=x(4), invstd=x(4), eps=0.1)
    float8 = x(2, 16, 16, dtype=torch.float8_e4m3fn)
    cudnn = dict(groups=1, benchmark=False, deterministic=True, allow_tf32=False)
    samples = {
        "_add_relu": dict(self=square, other=-x(4)),
        "_addmm_activation": dict(self=square, mat1=square, mat2=square - 5),
        "_compute_linear_combination": dict(input=square, coefficients=x(2, 4)),
        "_conv_depthwise2d": convolution(2, weight=x(2, 1, 2, 2)),
        "_convert_indices_from_coo_to_csr": dict(self=index, size=4),
        "_convert_indices_from_csr_to_coo": dict(crow_indices=index, col_indices=index[:3]),
        "_int_mm": dict(self=x(32, 32, dtype=torch.int8), mat2=x(32, 32, dtype=torch.int8).T),
        "_logcumsumexp": dict(self=square, dim=1),
        "_scaled_mm": dict(
            self=float8[0], mat2=float8[1].T, scale_a=x(), scale_b=x(), out_dtype=torch.float32
        ),
        "_slow_conv2d_backward": unbiased(convolution(2, grad_output=x(1, 2, 5, 5))),
        "_slow_conv2d_forward": convolution(2),
        "_stack": dict(tensors=[square, x(4, 4)], dim=1),
        "_upsample_bicubic2d_aa": resampling(2),
        "_upsample_bicubic2d_aa_backward": resampling(2, "grad_output"),
        "_upsample_nearest_exact3d": resampling(3),
        "_upsample_nearest_exact3d_backward": resampling(3, "grad_output"),
        "adaptive_avg_pool3d_backward": dict(grad_output=x(1, 2, 2, 2), self=x(1, 3, 3, 3)),
        "addmm": halves | dict(self=x(8, 8, dtype=half), mat1=x(8, 8, dtype=half)),
        "baddbmm": dict.fromkeys(["self", "batch1", "batch2"], x(2, 8, 8, dtype=half))
        | dict(out_dtype=torch.float32),
        "batch_norm_elemt": dict(input=square, **statistics),
        "bmm": halves | dict.fromkeys(["self", "mat2"], x(2, 8, 8, dtype=half)),
        "chain_matmul": dict(matrices=[square, x(4, 2), x(2, 3)]),
        "cudnn_convolution": unbiased(convolution(2, **cudnn)),
        "float_power": dict(self=square.double(), exponent=x(4).double()),
        "frobenius_norm": dict(self=square, dim=[1]),
        "index": dict(self=square, indices=[None, index]),
        "isin": dict(elements=index, test_element=1),
        "linalg_cond": dict(self=square, p="fro"),
        "linalg_matrix_rank": {"self": square, "tol": 3.0},
        "linalg_pinv": dict(self=square, rcond=0.1),
        "mm": halves | dict(self=x(8, 8, dtype=half)),
        "nll_loss": dict(self=square, target=index),
        "nll_loss2d": dict(self=x(1, 4, 2, 2), target=index.view(1, 2, 2)),
        "nuclear_norm": dict(self=square, dim=[0, 1]),
        "random": {"self": square, "from": 3, "to": 90},
        "scatter": dict(self=square, dim=0, index=index[None], src=square, reduce="add"),
        "searchsorted": dict(sorted_sequence=index, self=2),
        "set": dict(self=square, source=x(4, 4), storage_offset=0, size=[4, 4], stride=[1, 4]),
        "slogdet": dict(self=square),
        "slow_conv3d": convolution(3),
        "slow_conv3d_forward": convolution(3),
        "slow_conv_transpose2d": convolution(2),
        "slow_conv_transpose3d": convolution(3),
        "thnn_conv2d": convolution(2),
    }
    siblings = {
        "linalg_matrix_rank": dict(input=square, tol=3.0),
        "scatter": dict(self=square, dim=0, index=index[None], value=2.0, reduce="multiply"),
    }
    return [each[name] for each in (samples, siblings) if name in each]
