#include "torch/aten/arguments.h"

#include <cmath>
#include <numeric>

#include "core/element_types.h"
#include "core/fail.h"
#include "core/views.h"

namespace infini::ops::aten {

Tensor Stretched(const Tensor& input, const Tensor& out) {
  bool fits = input.ndim() <= out.ndim();
  for (int64_t dim = -static_cast<int64_t>(input.ndim()); fits && dim < 0;
       ++dim) {
    fits = input.size(dim) == 1 || input.size(dim) == out.size(dim);
  }
  return fits ? Expand(input, out.shape()) : input;
}

Argument::Value Exact(Scalar scalar, const Tensor& input, const Tensor& out) {
  const double rounded = scalar;
  // Even float32 holds it. Among integers it stays one, and wraps as in torch.
  const bool is_among_integers =
      IsInteger(input) && (IsInteger(out) || out.dtype() == DataType::kBool);
  if (std::abs(rounded) < 0x1p24 && !is_among_integers) return rounded;
  return scalar.Visit([&](auto number) -> Argument::Value {
    if constexpr (std::is_same_v<decltype(number), uint64_t>) {
      // ATen wraps the same bits round into uint64.
      if (input.dtype() == DataType::kUInt64 &&
          !Contains(FloatAndDoubleTypes{}, out.dtype()))
        return static_cast<int64_t>(number);
      Require(input.dtype() != DataType::kInt64, "the scalar ", number,
              " must fit int64");
      return rounded;
    } else {
      return number;
    }
  });
}

bool RequireTraining(bool training) {
  Require(training, "`training` must be true without running statistics");
  return training;
}

int64_t Reduction(std::string_view name) {
  if (name == "none") return kNoReduction;
  if (name == "mean") return kMeanReduction;
  Require(name == "sum",
          R"(`reduction` must be "none", "mean" or "sum", got ")", name, "\"");
  return kSumReduction;
}

Dims<int64_t> PerDim(const char* name, Span<int64_t> values, size_t rank) {
  if (values.size() == 1) return Dims<int64_t>(rank, values[0]);
  Require(values.size() == rank, "`", name, "` must have 1 or ", rank,
          " values, got ", values);
  return values;
}

Dims<int64_t> UnpooledSize(const Tensor& input,
                           const Dims<int64_t>& kernel_size,
                           const Dims<int64_t>& stride,
                           const Dims<int64_t>& padding,
                           std::optional<Span<int64_t>> output_size) {
  const size_t rank = kernel_size.size();
  Require(!output_size || output_size->size() == rank ||
              output_size->size() == rank + 2,
          "`output_size` must have ", rank, " or ", rank + 2, " values");
  Dims<int64_t> sizes(rank);
  for (size_t i = 0; i < rank; ++i) {
    const auto dim = static_cast<int64_t>(i - rank);
    const int64_t natural =
        (Extent(input, dim) - 1) * stride[i] + kernel_size[i] - 2 * padding[i];
    sizes[i] = output_size ? output_size->end()[dim] : natural;
    Require(!output_size || std::abs(sizes[i] - natural) < stride[i],
            "`output_size` must be within a stride of ", natural, ", got ",
            sizes[i]);
  }
  return sizes;
}

Dims<int64_t> ContractedDims(int64_t count, size_t operand) {
  Require(count >= 0, "`dims` must not be negative, got ", count);
  Dims<int64_t> dims(count);
  std::iota(dims.begin(), dims.end(), operand == 0 ? -count : 0);
  return dims;
}

Span<int64_t> ContractedDims(Span<std::vector<int64_t>> dims, size_t operand) {
  Require(dims.size() == 2, "`dims` must be a pair of lists, got ",
          dims.size());
  return dims[operand];
}

}  // namespace infini::ops::aten
