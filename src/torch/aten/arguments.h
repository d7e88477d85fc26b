// From the arguments of torch's Python API to ATen's, for the overloads of
// schema/aten_deviations.yaml.

#ifndef INFINI_OPS_TORCH_ATEN_ARGUMENTS_H_
#define INFINI_OPS_TORCH_ATEN_ARGUMENTS_H_

#include <vector>

#include "infini/ops/scalar.h"
#include "torch/aten/function.h"

namespace infini::ops::aten {

// `input` broadcast to the shape of `out`, if it can be.
Tensor Stretched(const Tensor& input, const Tensor& out);

inline bool IsInteger(const Tensor& tensor) {
  return tensor.dtype() <= DataType::kUInt64;
}

// A scalar for a function that computes `out` from `input`. Beside floats and
// bools, small integers go as doubles.
Argument::Value Exact(Scalar scalar, const Tensor& input, const Tensor& out);

inline Argument::Value Exact(const std::optional<Scalar>& scalar,
                             const Tensor& input, const Tensor& out) {
  return scalar ? Exact(*scalar, input, out) : Argument::Value();
}

// Batch norm with no running statistics can only train; ATen does not check.
bool RequireTraining(bool training);

enum : int64_t { kNoReduction, kMeanReduction, kSumReduction };

int64_t Reduction(std::string_view name);

// Either of the two older flags overrides the name.
template <typename Args>
int64_t LegacyReduction(const Args& args) {
  if (!args.size_average && !args.reduce) return Reduction(args.reduction);
  if (!args.reduce.value_or(true)) return kNoReduction;
  return args.size_average.value_or(true) ? kMeanReduction : kSumReduction;
}

// What the mean of a weighted loss divides by.
enum class MeanBy { kCount, kWeight };

// Calls an elementwise loss, and weighs its elements before they are reduced.
void CallWeighted(Function& loss, const std::optional<Tensor>& weight,
                  MeanBy mean_by, Arguments arguments);

// One value for each of `rank` dimensions, from that many or from one.
Dims<int64_t> PerDim(const char* name, Span<int64_t> values, size_t rank);

Dims<int64_t> UnpooledSize(const Tensor& input,
                           const Dims<int64_t>& kernel_size,
                           const Dims<int64_t>& stride,
                           const Dims<int64_t>& padding,
                           std::optional<Span<int64_t>> output_size);

template <typename Args>
Dims<int64_t> UnpooledSize(const Args& args, size_t rank) {
  return UnpooledSize(
      args.input, PerDim("kernel_size", args.kernel_size, rank),
      PerDim("stride", args.stride.value_or(args.kernel_size), rank),
      PerDim("padding", args.padding, rank), args.output_size);
}

// The dimensions that `tensordot` contracts in operand 0 or 1.
Dims<int64_t> ContractedDims(int64_t count, size_t operand);
Span<int64_t> ContractedDims(Span<std::vector<int64_t>> dims, size_t operand);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_ARGUMENTS_H_
