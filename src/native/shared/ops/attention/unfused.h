#ifndef INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_UNFUSED_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_UNFUSED_H_

#include "core/context.h"
#include "infini/ops/operators/scaled_dot_product_attention.h"

namespace infini::ops::shared {

void AttendUnfused(const Context& context,
                   const ScaledDotProductAttentionArgs& args);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_UNFUSED_H_
