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
  kThinDeep,   // One group, with many loads in flight.
  kThinWide,   // Three groups.
  kThinWider,  // Four.
  // One group, for at most 8 tokens. Each has more loads in flight than the
  // last.
  kThinLight,
  kThinMiddling,
  kThinHeavy,
  kThinHeavier,
  // For over 8 tokens, which wider blocks load less often.
  kThinWideDeep,  // Three groups, where the tokens overflow the L1 cache.
  kThinWidest,    // Five.
  kHopperSplit,
};

// Each is <groups of tokens, groups of rows, steps, input steps>.
template <int kTokenGroups>
using DeepShape =
    std::conditional_t<kTokenGroups == 1, thin::Shape<1, 1, 16, 8>,
                       thin::Shape<2, 1, 12, 6>>;
using LightShape = thin::Shape<1, 1, 4, 4>;
using MiddlingShape = thin::Shape<1, 1, 8, 4>;
using HeavyShape = thin::Shape<1, 1, 8, 8>;
using HeavierShape = thin::Shape<1, 1, 12, 12>;
template <int kTokenGroups>
using UsualShape = thin::Shape<kTokenGroups, 2, 4, 4>;
template <int kTokenGroups>
using WideShape = thin::Shape<kTokenGroups, 3, 4, 2>;
using WideDeepShape = thin::Shape<2, 3, 3, 3>;
template <int kTokenGroups>
using WiderShape =
    thin::Shape<kTokenGroups, 4, 4 / kTokenGroups, 4 / kTokenGroups>;
using WidestShape = thin::Shape<2, 5, 2, 2>;

struct ProductChoice {
  ProductKernel kernel;
  sm90::SplitPlan plan = {};
};

ProductChoice ChooseProduct(Gpu gpu, const LinearProblem& problem);

const char* NameOf(ProductKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_CHOICE_H_
