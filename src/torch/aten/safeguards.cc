#include "torch/aten/safeguards.h"

#include <algorithm>

#include "torch/aten/shape_guards.h"
#include "torch/aten/unused_products.h"
#include "torch/aten/value_guards.h"

namespace infini::ops::aten {
namespace {

struct Guard {
  constexpr bool operator<(const Guard& other) const {
    return function < other.function;
  }

  std::string_view function;
  void (*apply)(const NamedStack& call);
};

// Sorted by function. Those of one function apply in this order.
constexpr Guard kGuards[] = {
    {"_batch_norm_with_update", RequireChannelVectors},
    {"_chunk_cat", RequireTensorsWithDimensions},
    {"_compute_linear_combination", RequireCoefficientOfEachInput},
    {"_conv_depthwise2d", RequireWeightOfKernelSize},
    {"_convert_indices_from_coo_to_csr", RequireRowIndices},
    {"_convert_indices_from_csr_to_coo", RequireRowOffsets},
    {"_fft_c2c", RequireDistinctDims},
    {"_fft_c2r", RequireDistinctDims},
    {"_fft_r2c", RequireDistinctDims},
    {"_log_softmax_backward_data", RequireGradientLikeOutput},
    {"_logcumsumexp", RequireOutLikeInput},
    {"_native_batch_norm_legit", RequireChannelVectors},
    {"_slow_conv2d_backward", RequireWeightOfKernelSize},
    {"_slow_conv2d_backward", RequireConvolvedGradient},
    {"_slow_conv2d_forward", RequireWeightOfKernelSize},
    {"_softmax_backward_data", RequireGradientLikeOutput},
    {"_stack", RequireSomeTensors},
    {"adaptive_avg_pool3d_backward", RequireSamePlanes<3>},
    {"adaptive_max_pool2d_backward", RequireSamePlanes<2>},
    {"adaptive_max_pool2d_backward", RequirePoolIndices<2, 0>},
    {"adaptive_max_pool3d_backward", RequireSamePlanes<3>},
    {"adaptive_max_pool3d_backward", RequirePoolIndices<3, 0>},
    {"addmv", DropUnusedVectorProduct},
    {"avg_pool2d_backward", RequireSamePlanes<2>},
    {"avg_pool3d_backward", RequireSamePlanes<3>},
    {"baddbmm", DropUnusedProducts},
    {"batch_norm_elemt", RequireChannelVectors},
    {"div", AvoidOverflowingDivision},
    {"div_", AvoidOverflowingDivision},
    {"divide", AvoidOverflowingDivision},
    {"divide_", AvoidOverflowingDivision},
    {"floor_divide", AvoidOverflowingQuotient},
    {"floor_divide_", AvoidOverflowingQuotient},
    {"fmod", AvoidOverflowingQuotient},
    {"fmod_", AvoidOverflowingQuotient},
    {"fractional_max_pool2d_backward", RequireSamePlanes<2>},
    {"fractional_max_pool3d_backward", RequireSamePlanes<3>},
    {"lcm", RequireMultipleInRange},
    {"linalg_ldl_solve", RequirePivots},
    {"lu_unpack", RequirePivotOfEachRow},
    {"max_pool2d_with_indices_backward", RequireSamePlanes<2>},
    {"max_pool2d_with_indices_backward", RequirePoolIndices<2, -1>},
    {"max_pool3d_with_indices_backward", RequireSamePlanes<3>},
    {"max_pool3d_with_indices_backward", RequirePoolIndices<3, -1>},
    {"multi_margin_loss_backward", RequireGradientOfEachLoss},
    {"multilabel_margin_loss_backward", RequireGradientOfEachLoss},
    {"native_batch_norm", RequireChannelVectors},
    {"reflection_pad1d_backward", RequirePaddedPlanes<1>},
    {"reflection_pad2d_backward", RequirePaddedPlanes<2>},
    {"reflection_pad3d_backward", RequirePaddedPlanes<3>},
    {"remainder", AvoidOverflowingQuotient},
    {"remainder_", AvoidOverflowingQuotient},
    {"replication_pad1d_backward", RequirePaddedPlanes<1>},
    {"replication_pad2d_backward", RequirePaddedPlanes<2>},
    {"replication_pad3d_backward", RequirePaddedPlanes<3>},
    {"slow_conv3d", RequireWeightOfKernelSize},
    {"slow_conv3d_forward", RequireWeightOfKernelSize},
    {"slow_conv_transpose2d", RequireWeightOfKernelSize},
    {"slow_conv_transpose3d", RequireWeightOfKernelSize},
    {"smooth_l1_loss_backward", RequireFloatInput},
    {"thnn_conv2d", RequireWeightOfKernelSize},
};
static_assert(std::is_sorted(std::begin(kGuards), std::end(kGuards)));

}  // namespace

void Safeguard(const c10::FunctionSchema& schema, torch::jit::Stack& stack) {
  RequireWholeLists({schema, stack});
  const auto [first, last] = std::equal_range(
      std::begin(kGuards), std::end(kGuards), Guard{BaseName(schema), nullptr});
  for (const Guard* guard = first; guard != last; ++guard)
    guard->apply({schema, stack});
}

}  // namespace infini::ops::aten
