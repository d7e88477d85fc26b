#ifndef INFINI_OPS_OPS_SAMPLING_SAMPLING_H_
#define INFINI_OPS_OPS_SAMPLING_SAMPLING_H_

// The definition of a draw, which every device follows.
//
// Tokens are ranked by logit, then by index. The filters keep a prefix of that
// ranking. Each kept token has a whole-number mass, so sums do not depend on
// their order, and the draw walks those masses by index. Nothing is computed in
// double, which some GPUs lack.

#include <cmath>
#include <cstdint>

#include "core/element_types.h"
#include "ops/sampling/philox.h"

namespace infini::ops {

struct TopKTopPSamplingFromLogitsArgs;

// NaN counts as -inf, and -0 as 0.
INFINI_OPS_HOST_DEVICE float CleanLogit(float logit) {
  return logit == logit ? logit + 0.0F : -kInfinity;
}

// A token as one number: unique, and larger for a better token.
using Rank = uint64_t;

INFINI_OPS_HOST_DEVICE Rank RankOf(float clean_logit, uint32_t index) {
  const auto bits = BitCast<uint32_t>(clean_logit);
  return Rank{bits >> 31 ? ~bits : bits | 0x80000000U} << 32 | ~index;
}

INFINI_OPS_HOST_DEVICE float LogitOf(Rank rank) {
  const auto bits = static_cast<uint32_t>(rank >> 32);
  return BitCast<float>(bits >> 31 ? bits & 0x7fffffffU : ~bits);
}

INFINI_OPS_HOST_DEVICE uint32_t TokenOf(Rank rank) {
  return ~static_cast<uint32_t>(rank);
}

// `share * total` to the nearest whole number, and at most `total`. The share
// must be above 0.
INFINI_OPS_HOST_DEVICE uint64_t ShareOf(Float64 share, uint64_t total) {
  if (!share.is_fraction()) return total;
  const uint64_t fixed_point = share.significand()
                                   << (63 - Float64::kMantissaBits) >>
                               Min(Float64::kBias - 1 - share.exponent(), 63);
  return static_cast<uint64_t>(
      (static_cast<__uint128_t>(fixed_point) * total + (uint64_t{1} << 63)) >>
      64);
}

// One row's parameters.
struct Filter {
  // The best token has mass 2^32.
  INFINI_OPS_HOST_DEVICE uint64_t MassOf(float logit, float best) const {
    const float share = logit == best ? 1 : exp2f((logit - best) * sharpness);
    return share > 0 ? static_cast<uint64_t>(share * 0x1p32F) : 0;
  }

  INFINI_OPS_HOST_DEVICE bool has_top_p() const { return p.is_fraction(); }

  // The mass that the kept prefix must reach.
  INFINI_OPS_HOST_DEVICE uint64_t Quota(uint64_t total) const {
    return Max<uint64_t>(ShareOf(p, total), 1);
  }

  int64_t k;  // From 1 to the size of the vocabulary.
  Float64 p;
  float sharpness;  // log2(e) / temperature.
};

// A value for each row, or one for all.
template <typename T, typename Types>
struct RowValues {
  INFINI_OPS_HOST_DEVICE T operator[](int64_t row) const {
    return vector ? vector[row] : constant;
  }

  AnyVector<T, Types> vector;
  T constant;
};

struct Sampling {
  // Without a seed, it takes a fresh one.
  explicit Sampling(const TopKTopPSamplingFromLogitsArgs& args);

  INFINI_OPS_HOST_DEVICE int64_t RowOf(int64_t output) const {
    return indices ? indices[output] : output;
  }

  INFINI_OPS_HOST_DEVICE Filter FilterOf(int64_t row) const {
    const float heat = temperature[row];
    if (!(heat > 0)) return {1, Float64(1), kLog2E};
    const int64_t k = top_k[row];
    return {k <= 0 || k > vocabulary ? vocabulary : k, top_p[row],
            kLog2E / heat};
  }

  // A point within `total`, each as likely as the next.
  INFINI_OPS_HOST_DEVICE uint64_t Draw(int64_t output, uint64_t total) const {
    const uint64_t bits =
        Philox(seed[0], static_cast<uint64_t>(offset[0]) + output);
    return static_cast<uint64_t>(static_cast<__uint128_t>(bits) * total >> 64);
  }

  INFINI_OPS_HOST_DEVICE void Store(int64_t output, int64_t token) const {
    if (out_is_int64) {
      static_cast<int64_t*>(out)[output * out_stride] = token;
    } else {
      static_cast<int32_t*>(out)[output * out_stride] =
          static_cast<int32_t>(token);
    }
  }

  const void* logits;
  int64_t rows;
  int64_t vocabulary;
  int64_t row_stride;
  int64_t token_stride;
  IndexVector indices;
  RowValues<int64_t, IndexTypes> top_k;
  RowValues<Float64, StoredFloatTypes> top_p;
  RowValues<float, StoredFloatTypes> temperature;
  RowValues<int64_t, IndexTypes> seed;
  RowValues<int64_t, IndexTypes> offset;
  bool joint;
  bool check_nan;
  void* out;
  int64_t outputs;
  int64_t out_stride;
  bool out_is_int64;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_SAMPLING_H_
