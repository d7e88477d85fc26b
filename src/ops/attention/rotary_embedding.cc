#include "infini/ops/operators/rotary_embedding.h"

#include <climits>

#include "ops/attention/rotation.h"
#include "ops/checks.h"

namespace infini::ops {
namespace {

// As [..., heads, head size].
Tensor ByHead(const Tensor& tensor, const RotaryEmbeddingArgs& args) {
  const bool is_flat = tensor.ndim() == args.positions.ndim() + 1;
  return is_flat ? SplitLastDim(tensor, args.head_size) : tensor;
}

void CheckRotated(const char* name, const Tensor& tensor,
                  const RotaryEmbeddingArgs& args) {
  const Span<Tensor::Size> tokens = args.positions.shape();
  rules::RequireRank(name, tensor, tokens.size() + 1, tokens.size() + 2);
  rules::RequireUnitLastStride(name, tensor);
  const int64_t width = Extent(tensor, -1);
  const bool is_flat = tensor.ndim() == tokens.size() + 1;
  Require(tensor.shape().first(tokens.size()) == tokens &&
              (is_flat ? width % args.head_size == 0 : width == args.head_size),
          "`", name, "` must have the shape of `positions`, ", tokens,
          ", followed by heads of size ", args.head_size, ", got ",
          tensor.shape());
  const Tensor heads = ByHead(tensor, args);
  Require(heads.size(-2) * heads.size(-1) <= INT_MAX / 2, "`", name,
          "` must have fewer than 2^30 channels a token, got shape ",
          tensor.shape());
}

}  // namespace

namespace rules {

void Check(const RotaryEmbeddingArgs& args) {
  RequireDtype("positions", args.positions, DataType::kInt64);
  RequireRank("positions", args.positions, 1, 2);
  RequireContiguous("positions", args.positions);
  Require(args.head_size > 0, "`head_size` must be positive, got ",
          args.head_size);
  RequireDtype("query", args.query, FloatTypes{});
  CheckRotated("query", args.query, args);
  if (args.key) {
    RequireDtype("key", *args.key, args.query.dtype());
    CheckRotated("key", *args.key, args);
  }
  const Tensor& table = args.cos_sin_cache;
  RequireDtype("cos_sin_cache", table, FloatTypes{});
  RequireRank("cos_sin_cache", table, 2);
  RequireUnitLastStride("cos_sin_cache", table);
  Require(table.size(1) % 2 == 0,
          "`cos_sin_cache` must have an even width, got shape ", table.shape());
  Require(args.rope_dim_offset >= 0 &&
              args.rope_dim_offset <= args.head_size - Extent(table, 1),
          "the ", table.size(1),
          " channels of `cos_sin_cache` must fit a head ", "of size ",
          args.head_size, " from `rope_dim_offset` ", args.rope_dim_offset);
}

}  // namespace rules

Rotation::Rotation(const RotaryEmbeddingArgs& args)
    : positions(args.positions.data<int64_t>()),
      token_count(Numel(args.positions)),
      sequence_length(Extent(args.positions, -1)),
      table(args.cos_sin_cache.data()),
      table_rows(Extent(args.cos_sin_cache, 0)),
      table_stride(args.cos_sin_cache.stride(0)),
      pairs(static_cast<int>(args.cos_sin_cache.size(1) / 2)),
      is_neox(args.is_neox),
      sine_sign(args.inverse ? -1 : 1) {
  const auto view = [&](const Tensor& tensor, Heads& turning) {
    const Tensor by_head = ByHead(tensor, args);
    turning = Heads(Narrow(by_head, -1, args.rope_dim_offset, 0));
    return static_cast<int>(by_head.size(-2));
  };
  query_heads = view(args.query, query);
  heads = query_heads + (args.key ? view(*args.key, key) : 0);
}

}  // namespace infini::ops
