#ifndef INFINI_OPS_OPS_RECURRENT_REQUEST_RULES_H_
#define INFINI_OPS_OPS_RECURRENT_REQUEST_RULES_H_

// The checks of the arguments that `Requests` is made from.

#include "ops/checks.h"
#include "ops/recurrent/requests.h"

namespace infini::ops::rules {

inline void CheckOffsetsSize(const std::optional<Tensor>& cu_seqlens,
                             const char* tokens_name, const Tensor& tokens) {
  if (!cu_seqlens) return;
  RequireRank("cu_seqlens", *cu_seqlens, 1);
  Require(cu_seqlens->numel() > 0, "`cu_seqlens` must not be empty");
  Require(tokens.size(0) == 1, "`", tokens_name,
          "` must have a batch of 1 with `cu_seqlens`, got shape ",
          tokens.shape());
}

template <typename Args>
void CheckRequests(const Args& args, const Requests& requests,
                   const char* pool_name) {
  const auto check = [&](const char* name, const std::optional<Tensor>& each,
                         auto types) {
    if (!each) return;
    RequireDtype(name, *each, types);
    RequireShape(name, *each, {static_cast<size_t>(requests.count)});
  };
  if (args.cu_seqlens)
    RequireDtype("cu_seqlens", *args.cu_seqlens, IndexTypes{});
  check("initial_state_indices", args.initial_state_indices, IndexTypes{});
  check("final_state_indices", args.final_state_indices, IndexTypes{});
  check("has_initial_state", args.has_initial_state, TypeList<bool, uint8_t>{});
  Require(args.initial_state_indices || requests.count <= requests.pool_size,
          "`", pool_name, "` must have a row for each of ", requests.count,
          " requests without `initial_state_indices`, got ",
          requests.pool_size);
}

template <typename Args>
void CheckFinalStates(const Args& args, const char* name,
                      const std::optional<Tensor>& states, const Tensor& spec) {
  Require(states.has_value() != args.final_state_indices.has_value(),
          "exactly one of `final_state_indices` and `", name,
          "` must be given");
  if (states) RequireLike(name, *states, spec);
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_RECURRENT_REQUEST_RULES_H_
