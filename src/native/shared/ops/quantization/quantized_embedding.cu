// A task dequantizes four neighbouring channels of one token.

#include "core/loop_nest.h"
#include "infini/ops/operators/quantized_embedding.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "ops/checks.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::shared {

namespace {

struct LookUp {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    const int64_t first = 4 * TakeLast(token, CeilDiv(weight.inputs, 4));
    const Offsets<2> offsets = tokens.At(token);
    const int64_t row = indices.AtOffset(offsets[1]);
    if (!InRange(row, weight.rows)) return;
    int64_t loaded = -1;
    uint32_t quad = 0;
    GroupTerms<float> terms{};
    for (int64_t i = first; i < Min(first + 4, weight.inputs); ++i) {
      const int64_t place = is_in_order ? i : weight.PlaceOf(i);
      if (!InRange(place, weight.depth())) continue;
      if (place / 4 != loaded) {
        loaded = place / 4;
        quad = weight.QuadAt(row, place);
        terms = weight.TermsAt(row, place);
      }
      out.StoreAtOffset(
          weight.Dequantize(quad, static_cast<int>(place % 4), terms),
          offsets[0] + i * stride);
    }
  }

  LoopNest<2> tokens;
  IndexVector indices;
  PackedWeight weight;
  bool is_in_order;
  AnyVector<float, FloatTypes> out;
  int64_t stride;
};

}  // namespace

void QuantizedEmbedding(const Context& context,
                        const QuantizedEmbeddingArgs& args) {
  const PackedWeight weight(args);
  if (context.device.type() == Device::Type::kCpu)
    rules::RequireIndicesWithin("input", args.input, 0, weight.rows);
  const LookUp task{RowsOf(args.out, args.input),
                    IndexVector(args.input),
                    weight,
                    weight.is_in_order(),
                    AnyVector<float, FloatTypes>(args.out),
                    args.out.stride(-1)};
  ForEachItem(context, task.tokens.count * CeilDiv(weight.inputs, 4), task, 64);
}

}  // namespace infini::ops::shared
