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

// Its GPU router, as releases after 0.24 declare it.
void TopkSoftmax(at::Tensor& weights, at::Tensor& ids, at::Tensor& sources,
                 const at::Tensor& logits, bool renormalize,
                 const std::optional<at::Tensor>& bias,
                 const std::optional<at::Tensor>& is_padding) {
  TORCH_CHECK(weights.is_contiguous() && ids.is_contiguous() &&
              sources.is_contiguous() && logits.is_contiguous() && !is_padding);
  const at::Tensor scores = logits.to(at::kDouble).softmax(1).nan_to_num();
  const at::Tensor merits = bias ? scores.to(at::kFloat).add(*bias) : scores;
  const at::Tensor best =
      merits.argsort(true, 1, true).slice(1, 0, ids.size(1));
  const at::Tensor chosen = scores.gather(1, best);
  weights.copy_(renormalize ? chosen.div(chosen.sum(1, true)).nan_to_num()
                            : chosen);
  ids.copy_(best);
  const at::Tensor counting = ids.new_ones(ids.numel()).cumsum(0).sub(1);
  sources.copy_(counting.view({ids.size(1), ids.size(0)}).t());
}

}  // namespace

TORCH_LIBRARY(_moe_C, library) {
  library.def(
      "topk_softmax(Tensor! topk_weights, Tensor! topk_indices, Tensor! "
      "token_expert_indices, Tensor gating_output, bool renormalize, Tensor? "
      "bias, Tensor? is_padding) -> ()");
  library.impl("topk_softmax", c10::kCPU, TopkSoftmax);
}

TORCH_LIBRARY(_C, library) {
  library.def(
      "rms_norm(Tensor! out, Tensor input, Tensor? weight, float epsilon) -> "
      "()");
  library.def("silu_and_mul(Tensor! out, Tensor input) -> ()");
  library.impl("rms_norm", c10::kCPU, RmsNorm);
  library.impl("silu_and_mul", c10::kCPU, SiluAndMul);
}
