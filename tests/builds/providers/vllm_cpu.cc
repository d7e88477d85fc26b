// A stand-in for vLLM's CPU kernels: it exports nothing, and registers them as
// it loads.

#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {

void RmsNorm(at::Tensor& out, const at::Tensor& input,
             const std::optional<at::Tensor>& weight, double epsilon) {
  TORCH_CHECK(out.is_contiguous() && input.is_contiguous() && input.dim() == 2);
  const at::Tensor x = input.to(at::kDouble);
  out.copy_(x.mul(x.square().mean(1, true).add(epsilon).rsqrt()).mul(*weight));
}

void SiluAndMul(at::Tensor& out, const at::Tensor& input) {
  const std::vector<at::Tensor> halves = input.to(at::kDouble).chunk(2, 1);
  out.copy_(halves[0].mul(halves[0].sigmoid()).mul(halves[1]));
}

}  // namespace

TORCH_LIBRARY(_C, library) {
  library.def(
      "rms_norm(Tensor! out, Tensor input, Tensor? weight, float epsilon) -> "
      "()");
  library.def("silu_and_mul(Tensor! out, Tensor input) -> ()");
  library.impl("rms_norm", c10::kCPU, RmsNorm);
  library.impl("silu_and_mul", c10::kCPU, SiluAndMul);
}
