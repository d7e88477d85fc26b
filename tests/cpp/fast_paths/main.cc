// Calls reach the NVIDIA kernels that docs/operators.md promises.

#include "launches.h"

int main() {
  testing::fast_paths::TestDenseProducts();
  testing::fast_paths::TestScaledProducts();
  testing::fast_paths::TestPackedWeights();
  testing::fast_paths::TestExperts();
  testing::fast_paths::TestAttentionKernels();
  testing::fast_paths::TestDeltaRule();
  testing::fast_paths::TestEarlyLoads();
  return testing::failures;
}
