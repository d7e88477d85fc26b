#ifndef INFINI_OPS_NATIVE_CPU_OPS_MOE_GROUPED_PRODUCT_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MOE_GROUPED_PRODUCT_H_

#include "core/context.h"
#include "native/cpu/ops/moe/sorted_routes.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Copies each route's row of `input` [T, K, C], times its scale, to its row of
// `out`.
void Gather(const Tensor& input, const std::optional<Tensor>& scales,
            const SortedRoutes& routes, const Tensor& out);

// Multiplies each group's rows of `input` by its expert's weight.
void MultiplyGroups(const Context& context, const Tensor& input,
                    const ExpertWeights& weights, const SortedRoutes& routes,
                    bool int8_input, const Tensor& out);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MOE_GROUPED_PRODUCT_H_
