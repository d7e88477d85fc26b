#include "ops/sampling/draws.h"

#include <random>

namespace infini::ops {

namespace {

int64_t FreshSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<int64_t>()(entropy);
}

}  // namespace

Draws::Draws(const TensorOr<int64_t>& given_seed,
             const TensorOr<int64_t>& given_offset)
    : seed(given_seed, given_seed ? 0 : FreshSeed()),
      offset(given_offset, int64_t{0}),
      is_by_row((given_seed.tensor && given_seed.tensor->numel() > 1) ||
                (given_offset.tensor && given_offset.tensor->numel() > 1)) {}

}  // namespace infini::ops
