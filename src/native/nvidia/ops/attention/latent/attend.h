#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_ATTEND_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_ATTEND_H_

#include "native/nvidia/ops/attention/split/sharing.h"

namespace infini::ops::nvidia::latent {

inline constexpr SplitKernel kKernel{
    kDecodeRows,     /*keys=*/32,          LatentCoverage::kWidestValue,
    sizeof(Float16), /*blocks_at_once=*/1, /*merge_steps=*/10};

void Attend(const Context& context, const Attention& attention,
            const Sharing& sharing, cuda::WriteSet writes);

}  // namespace infini::ops::nvidia::latent

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_ATTEND_H_
