// What the tests of each family share.

#ifndef INFINI_OPS_TESTS_CPP_FAST_PATHS_LAUNCHES_H_
#define INFINI_OPS_TESTS_CPP_FAST_PATHS_LAUNCHES_H_

#include <infini/ops.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "../dry_gpu.h"
#include "../expect.h"
#include "core/views.h"

namespace testing::fast_paths {

using dry::kA100;
using dry::kB200;
using dry::kH100;
using dry::launches;
using dry::NewTensor;
using infini::ops::DataType;
using infini::ops::Device;
using infini::ops::Narrow;
using infini::ops::Tensor;
using std::nullopt;

inline constexpr DataType kHalf = DataType::kBFloat16;
inline constexpr std::string_view kThin = "thin::Kernel";
inline constexpr std::string_view kStream = "thin::StreamKernel";
inline constexpr std::string_view kSplit = "sm90::SplitKernel";
inline constexpr std::string_view kPersistent = "sm90::PersistentKernel";

// Expects the launches since the last check to be these, by parts of their
// names.
inline void ExpectKernels(std::initializer_list<std::string_view> names,
                          const char* file = __builtin_FILE(),
                          int line = __builtin_LINE()) {
  const bool fits =
      std::equal(names.begin(), names.end(), launches.begin(), launches.end(),
                 [](std::string_view name, const auto& launch) {
                   return launch.kernel.find(name) != std::string::npos;
                 });
  for (const auto& launch : launches) {
    if (!fits) std::fprintf(stderr, "launched %s\n", launch.kernel.c_str());
  }
  Expect(fits, file, line);
  launches.clear();
}

// The same shape, one element past an aligned address.
inline Tensor Misaligned(const Tensor& tensor) {
  return {tensor.data<char>() + tensor.element_size(), tensor.shape(),
          tensor.dtype(), tensor.device()};
}

void TestDenseProducts();
void TestScaledProducts();
void TestPackedWeights();
void TestExperts();
void TestAttentionKernels();
void TestDeltaRule();
void TestEarlyLoads();

}  // namespace testing::fast_paths

#endif  // INFINI_OPS_TESTS_CPP_FAST_PATHS_LAUNCHES_H_
