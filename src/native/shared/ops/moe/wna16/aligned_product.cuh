// A product over the blocks of routes that `moe_align_block_size` lists. A team
// takes one output of a block, and decodes its weights once for every few
// routes. Bound by that decoding.
//
// `Factors` is a layout of weights, whose rows are k and whose outputs are n:
//
//   Channel(expert, k)             The input's channel that a row meets.
//   is_in_order()                  Whether that is always k.
//   Input(token, channel)
//   Code(expert, k, n)             The number that a weight's code stands for.
//   GroupOf(expert, k)
//   EndOfGroup(expert, k, limit)   The next row of another group, or `limit`.
//   TermsOf(expert, group, n)      `CodeTerms`.
//   Finish(sum, token, expert, n)

#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_ALIGNED_PRODUCT_CUH_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_ALIGNED_PRODUCT_CUH_

#include "native/shared/for_each.cuh"
#include "native/shared/ops/moe/wna16/aligned_blocks.h"
#include "native/shared/strided.h"

namespace infini::ops::shared {

template <typename Factors>
struct AlignedProduct {
  static constexpr int kRoutesAtOnce = 8;

  // `out` is contiguous, with a row for each route.
  AlignedProduct(const AlignedRoutes& routes, const Factors& factors,
                 int64_t experts, int64_t depth, const Tensor& out)
      : factors(factors),
        blocks(routes, Numel(out) / Extent(out, -1), experts),
        weights(routes.weights ? routes.weights->data<float>() : nullptr),
        top_k(routes.top_k),
        outputs(Extent(out, -1)),
        depth(depth),
        out(out) {}

  INFINI_OPS_HOST_DEVICE void Store(float sum, int64_t token, int64_t choice,
                                    int expert, int64_t output) const {
    const int64_t route = token * top_k + choice;
    out.StoreAtOffset(factors.Finish(sum, token, expert, output) *
                          (weights ? weights[route] : 1),
                      route * outputs + output);
  }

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
      const float weight =
          factors.TermsOf(expert, factors.GroupOf(expert, k), output)
              .WeightOf(factors.Code(expert, k, output));
      INFINI_OPS_UNROLL
      for (int i = 0; i < kRoutesAtOnce; ++i)
        if (i < count) sums[i] += factors.Input(tokens[i], channel) * weight;
    }
    INFINI_OPS_UNROLL
    for (int i = 0; i < kRoutesAtOnce; ++i) {
      const float sum = team::Sum(sums[i]);
      if (i < count && team::Lane() == 0)
        Store(sum, tokens[i], routes[i] - tokens[i] * top_k, expert, output);
    }
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t block) const {
    const int64_t output = TakeLast(block, outputs);
    const int expert = blocks.ExpertOf(block);
    if (expert < 0) return;
    const int end = blocks.EndOf(block);
    for (int i = 0; i < end; i += kRoutesAtOnce)
      Multiply(blocks.EntriesOf(block) + i, Min(end - i, int{kRoutesAtOnce}),
               expert, output);
  }

  Factors factors;
  AlignedBlocks blocks;
  const float* weights;
  int64_t top_k;
  int64_t outputs;
  int64_t depth;
  AnyVector<float, FloatTypes> out;
};

struct CodeTerms {
  INFINI_OPS_HOST_DEVICE float WeightOf(float code) const {
    return (code - zero) * scale;
  }

  float zero;
  float scale;
};

template <typename Factors>
void MultiplyAligned(const Context& context,
                     const AlignedProduct<Factors>& product) {
  ForEachRow(context, product.blocks.count() * product.outputs, product.depth,
             product);
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_ALIGNED_PRODUCT_CUH_
