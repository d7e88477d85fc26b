#ifndef INFINI_OPS_TORCH_OPS_ATTEND_H_
#define INFINI_OPS_TORCH_OPS_ATTEND_H_

#include "ops/attention/attention.h"
#include "torch/ops/length_groups.h"

namespace infini::ops::aten {

// Sequences padded to one length. Each vector is int64 with an entry a
// sequence.
struct PaddedBatch {
  // The group's sequences. Their queries and tree mask are left for the caller
  // to set.
  PaddedBatch Of(const LengthGroup& group) const;

  // Those that both flash operators have.
  template <typename Args>
  void TakeOptions(const Attention& attention, const Args& args) {
    if (args.batch_invariant)
      FailUnsupported("only slot 0 has `batch_invariant`");
    slopes = ToTorch(args.alibi_slopes);
    sinks = ToTorch(args.sinks);
    if (attention.tree_keys > 0) tree_mask = ToTorch(args.tree_mask);
    if (!attention.has_float8_cache()) return;
    keys = keys.view(at::kByte);
    values = values.view(at::kByte);
    key_scales = ToTorch(args.k_scale);
    value_scales = ToTorch(args.v_scale);
  }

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
  std::optional<at::Tensor> sinks;
  std::optional<at::Tensor> tree_mask;  // [B, Lq, W]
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
