#include "native/cpu/ops/quantization/multiply.h"

#include "native/cpu/ops/matmul/packed.h"
#include "native/cpu/ops/matmul/thin.h"
#include "native/cpu/ops/quantization/format.h"
#include "native/cpu/ops/quantization/int8_product.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

static_assert(kThinGroup % kTileHeight == 0);
static_assert(kBlockDepth <= Stretch::kLongest);

void Multiply(const Context& context, const PackedWeight& weight,
              const LinearArgs& args) {
  const MatrixProduct product = Lower(args);
  shared::Temporaries temporaries(context);
  const WeightTiles tiles(weight, temporaries);
  const Quantized format(tiles);
  VisitType(FloatTypes{}, product.y.dtype(), [&](auto type) {
    using T = decltype(type);
    // A thin product decodes the weight again for every four rows.
    IsThin(product) && product.m() <= kMostThinRows
        ? MultiplyThin<T>(product, format)
        : MultiplyPacked<T>(product, format);
  });
}

}  // namespace

shared::PackedProduct ProductFor(const PackedWeight& weight, bool int8_input) {
  return int8_input && SuitsInt8Input(weight) ? MultiplyInt8 : Multiply;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
