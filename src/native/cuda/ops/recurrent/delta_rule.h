// A call of the gated delta rule, as GPU kernels see it.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_RECURRENT_DELTA_RULE_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_RECURRENT_DELTA_RULE_H_

#include "core/context.h"
#include "native/cuda/last_kernel.h"
#include "native/shared/strided.h"
#include "ops/recurrent/delta_rule.h"
#include "ops/recurrent/requests.h"

namespace infini::ops::cuda {

inline const Tensor& FinalStatesOf(const ChunkGatedDeltaRuleArgs& args) {
  return args.final_state ? *args.final_state : args.initial_state;
}

inline WriteSet WritesOf(const ChunkGatedDeltaRuleArgs& args) {
  return {&args.out, &FinalStatesOf(args)};
}

struct DeltaRule {
  explicit DeltaRule(const ChunkGatedDeltaRuleArgs& args)
      : requests(args, args.q, args.initial_state),
        q(args.q),
        k(args.k),
        v(args.v),
        out(args.out),
        g(args.g),
        beta(args.beta),
        pool(args.initial_state),
        final_states(FinalStatesOf(args)),
        heads(static_cast<unsigned>(args.v.size(2))),
        group(heads / static_cast<unsigned>(args.k.size(2))),
        key_size(static_cast<int>(args.k.size(3))),
        value_size(static_cast<int>(args.v.size(3))),
        query_scale(QueryScaleOf(args)),
        normalizes(args.use_qk_l2norm) {}

  // Where a block has `values` rows of one head's state.
  int64_t BlocksFor(int values) const {
    return requests.count * heads * CeilDiv(value_size, values);
  }

  Requests requests;
  shared::Floats<4> q;
  shared::Floats<4> k;
  shared::Floats<4> v;
  shared::Floats<4> out;
  shared::Floats<3> g;
  shared::Floats<3> beta;
  shared::Floats<4> pool;
  shared::Floats<4> final_states;
  unsigned heads;
  unsigned group;  // The heads that share a key head.
  int key_size;
  int value_size;
  float query_scale;
  bool normalizes;
};

// The rows of such a block.
struct StateRows {
  INFINI_OPS_HOST_DEVICE StateRows(const DeltaRule& task, unsigned block,
                                   int values) {
    const unsigned parts = CeilDiv(task.value_size, values);
    first_value = static_cast<int>(block % parts) * values;
    head = static_cast<int>(block / parts % task.heads);
    key_head = static_cast<int>(head / task.group);
    request_index = block / parts / task.heads;
  }

  int first_value;
  int head;
  int key_head;
  unsigned request_index;
};

// Token by token, in float.
void RunDeltaRecurrence(const Context& context,
                        const ChunkGatedDeltaRuleArgs& args);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_RECURRENT_DELTA_RULE_H_
