#ifndef INFINI_OPS_OPS_ATTENTION_PACKED_HEADS_H_
#define INFINI_OPS_OPS_ATTENTION_PACKED_HEADS_H_

// The heads of a projection that holds queries, keys and values side by side.

#include <climits>

#include "ops/checks.h"

namespace infini::ops {

struct PackedHeads {
  template <typename Args>
  explicit PackedHeads(const Args& args)
      : query(Narrow(SplitLastDim(args.qkv, args.head_dim), 1, 0,
                     args.num_heads_q)),
        key(Narrow(SplitLastDim(args.qkv, args.head_dim), 1, args.num_heads_q,
                   args.num_heads_k)) {}

  Tensor query;
  Tensor key;
};

namespace rules {

template <typename Args>
void CheckPackedHeads(const Args& args) {
  RequireDtype("qkv", args.qkv, FloatTypes{});
  RequireRank("qkv", args.qkv, 2);
  const auto counted = [](const char* name, int64_t count, int64_t least) {
    Require(count >= least && count <= INT_MAX / 2, "`", name,
            "` must be from ", least, " to 2^30 - 1, got ", count);
    return static_cast<size_t>(count);
  };
  const size_t heads = counted("num_heads_q", args.num_heads_q, 1) +
                       counted("num_heads_k", args.num_heads_k, 1) +
                       counted("num_heads_v", args.num_heads_v, 0);
  RequireShape(
      "qkv", args.qkv,
      {args.qkv.size(0), heads * counted("head_dim", args.head_dim, 1)});
  const PackedHeads packed(args);
  RequireRowParameter("q_weight", args.q_weight, packed.query);
  RequireRowParameter("k_weight", args.k_weight, packed.key);
  RequireEps(args.eps);
}

}  // namespace rules
}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_PACKED_HEADS_H_
