// The checks that the packing operators share. Include it after the operator's
// output rules.

#ifndef INFINI_OPS_OPS_QUANTIZATION_PACKING_RULES_H_
#define INFINI_OPS_OPS_QUANTIZATION_PACKING_RULES_H_

#include "ops/checks.h"

namespace infini::ops::rules {

inline constexpr int64_t kMostChannels = 1 << 26;

inline void CheckBits(int64_t bits, const char* name = "bits") {
  Require(bits == 4 || bits == 8, "`", name, "` must be 4 or 8, got ", bits);
}

// `name` is the argument that gives the number of groups.
inline void CheckGroups(const char* name, const Tensor& scales, int64_t groups,
                        int64_t channels, bool are_whole) {
  Require(InRange(channels - 1, kMostChannels),
          "the weight must have 1 to 2^26 input channels, got ", channels);
  Require(InRange(groups - 1, kMostChannels) &&
              (!are_whole || channels % groups == 0),
          "`", name, "` must have a number of groups that divides the ",
          channels, " input channels, got shape ", scales.shape());
}

inline void CheckGroupIndices(const char* name,
                              const std::optional<Tensor>& indices,
                              int64_t channels, bool has_whole_groups) {
  Require(indices || has_whole_groups, "`", name,
          "` must be given when `whole_groups` is false");
  if (!indices) return;
  RequireDtype(name, *indices, IndexTypes{});
  RequireShape(name, *indices, {static_cast<size_t>(channels)});
}

// The words that hold `count` fields.
inline int64_t WordsFor(int64_t count, int64_t bits) {
  return CeilDiv(count * bits, 32);
}

inline void CheckWords(const char* name, const Tensor& words, int64_t rows,
                       int64_t columns) {
  RequireLike(name, words, Spec({rows, columns}, DataType::kInt32, words));
}

template <typename Args>
void CheckPackedOutputs(const Args& args) {
  const auto check = [](const char* name, const Tensor& out,
                        const Tensor& spec) {
    RequireLike(name, out, spec);
    RequireContiguous(name, out);
  };
  check("order", args.order, SpecOfOrder(args));
  check("codes", args.codes, SpecOfCodes(args));
  check("group_scales", args.group_scales, SpecOfGroupScales(args));
  check("zero_points", args.zero_points, SpecOfZeroPoints(args));
  check("row_scales", args.row_scales, SpecOfRowScales(args));
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_QUANTIZATION_PACKING_RULES_H_
