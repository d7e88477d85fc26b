#ifndef INFINI_OPS_TORCH_OPS_ATTEND_H_
#define INFINI_OPS_TORCH_OPS_ATTEND_H_

#include "ops/attention/attention.h"
#include "torch/ops/length_groups.h"

namespace infini::ops::aten {

// Sequences padded to one length. Each vector is int64 with an entry a
// sequence.
struct PaddedBatch {
  // The group's sequences. Their queries are left for the caller to set.
  PaddedBatch Of(const LengthGroup& group) const;

  at::Tensor queries;  // [B, Lq, H, D]
  at::Tensor query_counts;
  // [outers, tokens, Hk, D]. A sequence's keys start at its `first_keys`, in
  // its row of the caches or of the block table.
  at::Tensor keys;
  at::Tensor values;
  std::optional<at::Tensor> block_table;
  at::Tensor rows;
  at::Tensor first_keys;
  at::Tensor key_counts;
  int64_t max_keys;  // No sequence may have more.
  std::optional<at::Tensor> slopes;
  // With these, or without, a float8 cache is given as bytes.
  std::optional<at::Tensor> key_scales;
  std::optional<at::Tensor> value_scales;
};

struct Attended {
  at::Tensor out;  // [B, Lq, H, D], in float.
  at::Tensor lse;  // [B, Lq, H]
};

// The outer index and the token, in the caches, of each sequence's `tokens` [B,
// n].
std::pair<at::Tensor, at::Tensor> PlacesOf(const PaddedBatch& batch,
                                           const at::Tensor& tokens);

Attended Attend(const Attention& attention, const PaddedBatch& batch);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_ATTEND_H_
