#include "native/nvidia/ops/matmul/choice.h"

#include "core/element_types.h"
#include "native/cuda/packed_rows.h"

namespace infini::ops::nvidia {

namespace {

constexpr int64_t kLargestExtent = 1 << 30;

bool HasChunks(const Tensor& tensor) {
  return cuda::HasPackedRows(tensor, thin::kLaneDepth, 16);
}

bool IsThin(const Tensor& input, const Tensor& weight, const Tensor& out,
            const Fusions& fusions) {
  if (out.ndim() != 2 || out.size(0) > thin::kMostTokens ||
      !Contains(HalfTypes{}, out.dtype()) || !HasChunks(input) ||
      !HasChunks(weight) || !InRange(Extent(input, 1) - 1, kLargestExtent) ||
      Extent(weight, 0) > kLargestExtent)
    return false;
  // A norm's weights are applied before its factor, which float16 has no range
  // for.
  return fusions.norm_weight == nullptr ||
         (out.dtype() == DataType::kBFloat16 &&
          HasChunks(*fusions.norm_weight));
}

}  // namespace

ProductKernel ChooseProductKernel(Gpu gpu, const Tensor& input,
                                  const Tensor& weight, const Tensor& out,
                                  const Fusions& fusions) {
  if (!IsThin(input, weight, out, fusions)) return ProductKernel::kCublasLt;
  const int64_t tokens = Extent(out, 0);
  const int64_t groups = thin::GroupCount(Extent(out, 1), fusions.gated);
  const int64_t multiprocessors = gpu.multiprocessors;
  // Few blocks must each have much in flight.
  if (!fusions.gated && 2 * groups < 3 * multiprocessors)
    return ProductKernel::kThinDeep;
  // A weight of which the first round loads most is bound by latency.
  const bool is_small =
      groups * Extent(input, 1) <= multiprocessors * 32 * thin::kStepDepth;
  // Light blocks balance best, while the input is too small to matter.
  if (!is_small && !fusions.gated && tokens <= 4)
    return ProductKernel::kThinLight;
  // Fewer registers leave the next kernel room to start.
  if (is_small && tokens > 8 && fusions.norm_weight == nullptr)
    return ProductKernel::kThinLean;
  return ProductKernel::kThin;
}

const char* NameOf(ProductKernel kernel) {
  constexpr const char* kNames[] = {
      "product, cuBLASLt", "product, thin", "product, thin and lean",
      "product, thin and light", "product, thin and deep"};
  return kNames[static_cast<int>(kernel)];
}

}  // namespace infini::ops::nvidia
