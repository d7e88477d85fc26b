#ifndef INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_HEAD_NORMS_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_HEAD_NORMS_H_

#include "ops/attention/packed_heads.h"
#include "steps.h"

namespace infini::ops::shared {

template <typename Args>
void NormalizeHeads(const Context& context, const Args& args,
                    const PackedHeads& heads) {
  Run(context,
      RmsNormArgs{heads.query, args.q_weight, args.eps, 0, heads.query});
  Run(context, RmsNormArgs{heads.key, args.k_weight, args.eps, 0, heads.key});
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_HEAD_NORMS_H_
