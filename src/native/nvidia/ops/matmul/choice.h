// Which kernel serves a product of floats.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_CHOICE_H_

#include <cstdint>
#include <type_traits>

#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/matmul/problem.h"
#include "native/nvidia/product/sm90/tiling.h"
#include "native/nvidia/product/thin/shape.h"

namespace infini::ops::nvidia {

enum class ProductKernel : uint8_t {
  kCublasLt,
  kThin,       // A block takes two groups of the weight's rows.
  kThinLight,  // One group, for at most 8 tokens.
  kThinDeep,   // One group, with many loads in flight.
  kThinWide,   // Three groups.
  // For over 8 tokens, which wider blocks load less often.
  kThinWideDeep,  // Three groups, where the tokens overflow the L1 cache.
  kThinWider,     // Four.
  kThinWidest,    // Five.
  kHopperSplit,
};

// Each is <groups of tokens, groups of rows, steps, input steps>.
template <int kTokenGroups>
using DeepShape =
    std::conditional_t<kTokenGroups == 1, thin::Shape<1, 1, 16, 8>,
                       thin::Shape<2, 1, 12, 6>>;
using LightShape = thin::Shape<1, 1, 4, 4>;
template <int kTokenGroups>
using UsualShape = thin::Shape<kTokenGroups, 2, 4, 4>;
template <int kTokenGroups>
using WideShape = thin::Shape<kTokenGroups, 3, 4, 2>;
using WideDeepShape = thin::Shape<2, 3, 3, 3>;
using WiderShape = thin::Shape<2, 4, 2, 2>;
using WidestShape = thin::Shape<2, 5, 2, 2>;

struct ProductChoice {
  ProductKernel kernel;
  sm90::SplitPlan plan = {};
};

ProductChoice ChooseProduct(Gpu gpu, const LinearProblem& problem);

const char* NameOf(ProductKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_CHOICE_H_
