// The checks that the operators on Marlin's layout share. Include it after the
// operator's output rules.

#ifndef INFINI_OPS_OPS_QUANTIZATION_MARLIN_RULES_H_
#define INFINI_OPS_OPS_QUANTIZATION_MARLIN_RULES_H_

#include "ops/quantization/packing_rules.h"

namespace infini::ops::rules {

inline void CheckMarlinTiles(int64_t k, int64_t n, bool is_a_8bit) {
  const auto check = [](const char* name, int64_t size, int64_t unit) {
    Require(InRange(size, kMostChannels + 1) && size % unit == 0, "`", name,
            "` must be a multiple of ", unit, " up to 2^26, got ", size);
  };
  check("size_k", k, is_a_8bit ? 32 : 16);
  check("size_n", n, 64);
}

template <typename Args>
void CheckMarlinSizes(const Args& args) {
  CheckBits(args.num_bits, "num_bits");
  CheckMarlinTiles(args.size_k, args.size_n, args.is_a_8bit);
}

template <typename Args>
void CheckMarlinOutput(const Args& args) {
  RequireLike("out", args.out, SpecOfOut(args));
  RequireContiguous("out", args.out);
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_QUANTIZATION_MARLIN_RULES_H_
