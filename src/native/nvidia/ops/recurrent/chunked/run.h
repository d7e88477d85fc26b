// The gated delta rule in chunks, on Hopper's tensor cores.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_RUN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_RUN_H_

#include "core/context.h"
#include "infini/ops/operators/chunk_gated_delta_rule.h"

namespace infini::ops::nvidia::chunked {

inline constexpr int kTokens = 64;  // Of a chunk.
inline constexpr int kValues = 64;  // Rows of the state that a block has.

void Run(const Context& context, const ChunkGatedDeltaRuleArgs& args);

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_RUN_H_
