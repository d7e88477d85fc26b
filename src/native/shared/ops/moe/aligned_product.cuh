// A product over the blocks of routes that `moe_align_block_size` lists. A team
// takes one output of a block, and decodes its weights once for every few
// routes. Bound by that decoding.
//
// `Factors` gives `Channel(expert, k)`, the input's channel that a weight's row
// meets, `Input(token, channel)`, `Weight(expert, k, n)`, and `Finish(sum,
// token, expert, n)`.

#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_ALIGNED_PRODUCT_CUH_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_ALIGNED_PRODUCT_CUH_

#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "ops/moe/aligned_routes.h"

namespace infini::ops::shared {

template <typename Factors>
struct AlignedProduct {
  static constexpr int kRoutesAtOnce = 8;

  INFINI_OPS_HOST_DEVICE void Multiply(const int32_t* routes, int count,
                                       int expert, int64_t output) const {
    int64_t tokens[kRoutesAtOnce] = {};
    float sums[kRoutesAtOnce] = {};
    INFINI_OPS_UNROLL
    for (int i = 0; i < kRoutesAtOnce; ++i)
      if (i < count) tokens[i] = routes[i] / top_k;
    for (int64_t k = team::Lane(); k < depth; k += team::kSize) {
      const int64_t channel = factors.Channel(expert, k);
      if (!InRange(channel, depth)) continue;
      const float weight = factors.Weight(expert, k, output);
      INFINI_OPS_UNROLL
      for (int i = 0; i < kRoutesAtOnce; ++i)
        if (i < count) sums[i] += factors.Input(tokens[i], channel) * weight;
    }
    INFINI_OPS_UNROLL
    for (int i = 0; i < kRoutesAtOnce; ++i) {
      const float sum = team::Sum(sums[i]);
      if (i >= count || team::Lane() != 0) continue;
      out.StoreAtOffset(factors.Finish(sum, tokens[i], expert, output) *
                            (weights ? weights[routes[i]] : 1),
                        routes[i] * outputs + output);
    }
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t block) const {
    const int64_t output = TakeLast(block, outputs);
    const int64_t first = block * block_size;
    if (first >= *length || !InRange(expert_of[block], experts)) return;
    const int64_t most = Min(first + block_size, capacity);
    int64_t end = first;
    while (end < most && InRange(sorted[end], route_count)) ++end;
    for (int64_t i = first; i < end; i += kRoutesAtOnce) {
      Multiply(sorted + i,
               static_cast<int>(Min<int64_t>(end - i, kRoutesAtOnce)),
               expert_of[block], output);
    }
  }

  Factors factors;
  const int32_t* sorted;
  const int32_t* expert_of;
  const int32_t* length;
  const float* weights;
  int64_t capacity;
  int64_t block_size;
  int64_t top_k;
  int64_t route_count;
  int64_t experts;
  int64_t outputs;
  int64_t depth;
  AnyVector<float, FloatTypes> out;
};

// `out` is contiguous, with a row for each route.
template <typename Factors>
void MultiplyAligned(const Context& context, const AlignedRoutes& routes,
                     const Factors& factors, int64_t experts, int64_t depth,
                     const Tensor& out) {
  const int64_t outputs = Extent(out, -1);
  const int64_t capacity = Numel(routes.sorted);
  const int64_t blocks =
      Min(CeilDiv(capacity, routes.block_size), Numel(routes.experts));
  ForEachRow(
      context, blocks * outputs, depth,
      AlignedProduct<Factors>{
          factors, routes.sorted.data<int32_t>(),
          routes.experts.data<int32_t>(), routes.length.data<int32_t>(),
          routes.weights ? routes.weights->data<float>() : nullptr, capacity,
          routes.block_size, routes.top_k, Numel(out) / outputs, experts,
          outputs, depth, AnyVector<float, FloatTypes>(out)});
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_ALIGNED_PRODUCT_CUH_
