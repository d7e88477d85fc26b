#ifndef INFINI_OPS_OPS_SAMPLING_SAMPLING_H_
#define INFINI_OPS_OPS_SAMPLING_SAMPLING_H_

// The definition of a draw, which every device follows.
//
// Tokens are ranked by logit, then by index. The filters keep a prefix of that
// ranking. Each kept token has a whole-number mass, so sums do not depend on
// their order, and the draw walks those masses by index. Nothing is computed in
// double, which some GPUs lack.
//
// With no filter, the masses in each stretch of tokens are beside its own best,
// and their running sum is then `Scaled` by that token's mass. So one pass over
// the logits is enough.

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "ops/sampling/draws.h"
#include "ops/sampling/odds.h"

namespace infini::ops {

struct SampleTokensArgs;
struct TopKTopPSamplingFromLogitsArgs;

inline constexpr int kMostLogprobs = 4096;
inline constexpr int kStretch = 1024;

// A token as one number: unique, and larger for a better token.
using Rank = uint64_t;

INFINI_OPS_HOST_DEVICE Rank RankOf(float clean_logit, uint32_t index) {
  const auto bits = BitCast<uint32_t>(clean_logit);
  // With no branch, since a CPU cannot predict the signs.
  return Rank{bits ^ (-(bits >> 31) | 0x80000000U)} << 32 | ~index;
}

INFINI_OPS_HOST_DEVICE float LogitOf(Rank rank) {
  const auto bits = static_cast<uint32_t>(rank >> 32);
  return BitCast<float>(bits ^ (((bits >> 31) - 1) | 0x80000000U));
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

// `sum * mass / kBestOdds`, to within rounding, and exactly for the best.
INFINI_OPS_HOST_DEVICE uint64_t Scaled(uint64_t sum, uint32_t mass) {
  const uint64_t share = uint64_t{mass} + (mass >> 24) + (mass >> 31);
  return (sum >> 32) * share + ((sum & UINT32_MAX) * share >> 32);
}

// One row's parameters.
struct Filter {
  INFINI_OPS_HOST_DEVICE bool PassesMinP(float odds) const {
    return odds >= min_p * kBestOdds;
  }

  // A token that min-p drops has none.
  INFINI_OPS_HOST_DEVICE uint32_t MassOf(float logit, float best) const {
    const float odds = OddsOf(logit, best, sharpness);
    return PassesMinP(odds) ? static_cast<uint32_t>(odds) : 0;
  }

  // `logit / temperature`, but for a shift of the whole row where the best
  // would overflow. So the row's softmax is always that of the draw.
  INFINI_OPS_HOST_DEVICE float Tempered(float logit, float best) const {
    if (best == kInfinity)
      return logit == best ? best : Min(logit / temperature, FLT_MAX);
    const bool overflows = fabsf(best / temperature) == kInfinity;
    return (overflows ? logit - best : logit) / temperature;
  }

  INFINI_OPS_HOST_DEVICE bool has_top_p() const { return p.is_fraction(); }

  INFINI_OPS_HOST_DEVICE bool KeepsAll(int64_t vocabulary) const {
    return k == vocabulary && !has_top_p() && min_p == 0;
  }

  // The mass that the kept prefix must reach.
  INFINI_OPS_HOST_DEVICE uint64_t Quota(uint64_t total) const {
    return Max<uint64_t>(ShareOf(p, total), 1);
  }

  int64_t k;  // From 1 to the size of the vocabulary.
  Float64 p;
  float sharpness;  // log2(e) / temperature.
  float min_p = 0;  // From 0 to 1.
  float temperature = 1;
};

// What the filters leave of a row.
struct Kept {
  // What `filter_logits` gives for a token.
  INFINI_OPS_HOST_DEVICE float ResultOf(const Filter& filter, Rank rank,
                                        bool is_probability) const {
    const float logit = LogitOf(rank);
    if (rank < bound || logit == -kInfinity)
      return is_probability ? 0 : -kInfinity;
    if (is_probability) {
      return static_cast<float>(filter.MassOf(logit, best)) /
             static_cast<float>(mass);
    }
    return filter.min_p == 0 ||
                   filter.PassesMinP(OddsOf(logit, best, filter.sharpness))
               ? filter.Tempered(logit, best)
               : -kInfinity;
  }

  float best;
  Rank bound;  // Of top-k and top-p.
  uint64_t mass;
};

struct FilteredRows : LogitRows {
  FilteredRows(const Tensor& matrix, const TensorOr<double>& temperature,
               const TensorOr<int64_t>& top_k, const TensorOr<double>& top_p,
               const TensorOr<double>& min_p)
      : LogitRows(matrix),
        temperature(temperature, 1.0),
        top_k(top_k, int64_t{0}),
        top_p(top_p, 1.0),
        min_p(min_p, 0.0) {}

  INFINI_OPS_HOST_DEVICE Filter FilterOf(int64_t row) const {
    return FilterFrom(temperature[row], top_k[row], top_p[row], min_p[row]);
  }

  INFINI_OPS_HOST_DEVICE Filter FilterFrom(float heat, int64_t k, Float64 p,
                                           float least_share) const {
    if (!(heat > 0)) return {1, Float64(1), kLog2E};
    return {k <= 0 || k > vocabulary ? vocabulary : k, p, kLog2E / heat,
            Saturate(least_share), heat};
  }

  RowFloats temperature;
  RowIntegers top_k;
  RowValues<Float64, StoredFloatTypes> top_p;
  RowFloats min_p;
};

struct Sampling : FilteredRows {
  explicit Sampling(const TopKTopPSamplingFromLogitsArgs& args);
  Sampling(const SampleTokensArgs& args, const Tensor& adjusted);

  INFINI_OPS_HOST_DEVICE int64_t RowOf(int64_t output) const {
    return indices ? indices[output] : output;
  }

  INFINI_OPS_HOST_DEVICE uint64_t BitsOf(int64_t output) const {
    return draws.BitsOf(output, 0, output, Purpose::kToken);
  }

  // The draw from a row of only -inf: none, or one among ties.
  INFINI_OPS_HOST_DEVICE int64_t FromEmptyRow(const Filter& filter,
                                              uint64_t bits) const {
    if (refuses_empty_rows) return -1;
    constexpr auto kEach = static_cast<uint64_t>(kBestOdds);
    const uint64_t quota =
        filter.Quota((joint ? vocabulary : filter.k) * kEach);
    const uint64_t nucleus =
        filter.has_top_p() ? CeilDiv(quota, kEach) : filter.k;
    return static_cast<int64_t>(
        PointWithin(Min<uint64_t>(nucleus, filter.k), bits));
  }

  INFINI_OPS_HOST_DEVICE void Store(int64_t output, int64_t token) const {
    out.StoreAtOffset(token, output * out.stride);
  }

  IndexVector indices;
  Draws draws;
  bool joint = false;
  bool check_nan = false;
  bool refuses_empty_rows = false;
  IndexVector out;
  int64_t outputs;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_SAMPLING_H_
