#include "torch/aten/value_guards.h"

#include <ATen/ops/result_type.h>
#include <c10/util/accumulate.h>

#include <limits>
#include <optional>

#include "core/fail.h"

namespace infini::ops::aten {
namespace {

bool HasReadableValues(const at::Tensor& indices) {
  return indices.is_cpu() && indices.numel() > 0;
}

void RequireBetween(const char* name, const at::Tensor& indices, int64_t least,
                    int64_t most) {
  if (!HasReadableValues(indices)) return;
  for (const at::Tensor& extreme : {indices.min(), indices.max()}) {
    const auto index = extreme.item<int64_t>();
    Require(least <= index && index <= most, "`", name,
            "` must hold values from ", least, " to ", most, ", got ", index);
  }
}

// Only for the dtypes whose division can trap: narrower ones are widened first.
std::optional<int64_t> LeastInteger(c10::ScalarType dtype) {
  if (dtype == at::kInt) return std::numeric_limits<int32_t>::min();
  if (dtype == at::kLong) return std::numeric_limits<int64_t>::min();
  return std::nullopt;
}

// By -1, flooring is exact, and ATen takes care with it.
void AvoidScalarQuotient(const NamedStack& call) {
  if (!call.Has("rounding_mode") || !call["other"].isInt()) return;
  int64_t divisor = call["other"].toInt();
  if (call.tensor("self").scalar_type() == at::kInt)
    divisor = static_cast<int32_t>(divisor);
  if (divisor == -1 && call["rounding_mode"].toStringRef() == "trunc") {
    call["rounding_mode"] = "floor";
  }
}

}  // namespace

void RequireRowIndices(const NamedStack& call) {
  RequireBetween("input", call.tensor("self"), 0, call["size"].toInt() - 1);
}

void RequireRowOffsets(const NamedStack& call) {
  const at::Tensor& offsets = call.tensor("crow_indices");
  const at::Tensor& columns = call.tensor("col_indices");
  RequireBetween("crow_indices", offsets, 0, columns.size(-1));
  const size_t batch_rank = columns.dim() - 1;
  Require(offsets.dim() == columns.dim() &&
              offsets.sizes().slice(0, batch_rank) ==
                  columns.sizes().slice(0, batch_rank),
          "`crow_indices` and `col_indices` must have the same batches");
  Require(
      !HasReadableValues(offsets) || offsets.diff().ge(0).all().item<bool>(),
      "`crow_indices` must not decrease");
}

// LAPACK's count from 1, and are negated for both rows of a block of two.
void RequirePivots(const NamedStack& call) {
  const at::Tensor& pivots = call.tensor("pivots");
  if (!HasReadableValues(pivots)) return;
  RequireBetween("abs(pivots)", pivots.abs(), 1, pivots.size(-1));
  const at::Tensor is_in_block = pivots.lt(0);
  const at::Tensor opens_block = is_in_block.cumsum(-1).remainder(2).eq(1);
  Require(
      !opens_block.logical_and(is_in_block.logical_not()).any().item<bool>() &&
          !opens_block.select(-1, -1).any().item<bool>(),
      "negative `pivots` must come in pairs");
}

// ATen's greatest divisor of the least integer may be -1, which it divides by.
void RequireMultipleInRange(const NamedStack& call) {
  const at::Tensor& input = call.tensor("self");
  const at::Tensor& other = call.tensor("other");
  const c10::ScalarType dtype = at::result_type(input, other);
  const std::optional<int64_t> least = LeastInteger(dtype);
  if (!least || !HasReadableValues(input) || !HasReadableValues(other)) return;
  const at::Tensor is_least = input.to(dtype).eq(*least);
  Require(!is_least.any().item<bool>() ||
              !is_least.logical_and(input.gcd(other).eq(-1)).any().item<bool>(),
          "a multiple of ", *least, " overflows ", c10::toString(dtype));
}

template <size_t kRank, int64_t kLeast>
void RequirePoolIndices(const NamedStack& call) {
  const c10::IntArrayRef sizes = call.tensor("self").sizes();
  if (sizes.size() < kRank) return;  // ATen refuses it.
  const int64_t plane =
      c10::multiply_integers(sizes.slice(sizes.size() - kRank));
  RequireBetween("indices", call.tensor("indices"), kLeast, plane - 1);
}

template void RequirePoolIndices<2, -1>(const NamedStack& call);
template void RequirePoolIndices<2, 0>(const NamedStack& call);
template void RequirePoolIndices<3, -1>(const NamedStack& call);
template void RequirePoolIndices<3, 0>(const NamedStack& call);

void AvoidOverflowingQuotient(const NamedStack& call) {
  if (!call["other"].isTensor()) return AvoidScalarQuotient(call);
  const at::Tensor& input = call.tensor("self");
  const at::Tensor& other = call.tensor("other");
  const c10::ScalarType dtype = at::result_type(input, other);
  const std::optional<int64_t> least = LeastInteger(dtype);
  if (!least || !HasReadableValues(input) || !HasReadableValues(other)) return;
  const at::Tensor divisors = other.to(dtype);
  const at::Tensor negates = divisors.eq(-1);
  if (!negates.any().item<bool>()) return;
  const at::Tensor traps = negates.logical_and(input.to(dtype).eq(*least));
  call["other"] = divisors.where(traps.logical_not(), 1);
}

void AvoidOverflowingDivision(const NamedStack& call) {
  if (call.Has("rounding_mode")) AvoidOverflowingQuotient(call);
}

}  // namespace infini::ops::aten
