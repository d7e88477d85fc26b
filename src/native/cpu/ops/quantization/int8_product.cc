// The product with inputs rounded to int8. The thin and the packed form add the
// same terms in the same order, so a token's bits do not depend on its batch.

#include "native/cpu/ops/quantization/int8_product.h"

#include "native/cpu/isa.h"
#include "native/cpu/ops/quantization/int8_packed.h"
#include "native/cpu/ops/quantization/int8_thin.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename Input>
Run<const Input> Rounded(const Tensor& input, int64_t blocks,
                         shared::Temporaries& temporaries) {
  const LoopNest<1> rows = RowsOf(input);
  const Tensor::Shape bytes{rows.count, blocks, int64_t{sizeof(Input)}};
  auto* const rounded =
      static_cast<Input*>(temporaries.Take(bytes, DataType::kUInt8).data());
  VisitType(FloatTypes{}, input.dtype(), [&](auto type) {
    ParallelForEach(rows.count, Extent(input, -1), [&](int64_t row) {
      RoundRow(RowAt<decltype(type)>(input, rows.At(row)[0]), blocks,
               rounded + row * blocks);
    });
  });
  return {rounded, blocks};
}

template <typename Dots>
void Multiply(const Context& context, const PackedWeight& weight,
              const LinearArgs& args) {
  shared::Temporaries temporaries(context);
  const WeightTiles tiles(weight, temporaries);
  const auto inputs = Rounded<typename Dots::Input>(
      args.input, weight.depth() / Dots::kBlock, temporaries);
  const Int8Outputs outputs(args);
  if (outputs.tokens() == 1)
    return MultiplyOneToken<Dots>(tiles, inputs.data, outputs);
  Int8Packed<Dots>::Multiply(tiles, inputs, outputs);
}

}  // namespace

bool SuitsInt8Input(const PackedWeight& weight) {
  return weight.type <= CodeType::kInt8 && !weight.has_row_scale() &&
         weight.padded_group % Int8BlockOf(weight.bits()) == 0;
}

void MultiplyInt8(const Context& context, const PackedWeight& weight,
                  const LinearArgs& args) {
  VisitConstant<CodeType::kInt4, CodeType::kInt5, CodeType::kInt6,
                CodeType::kInt8>(weight.type, [&](auto type) {
    if (kMayHaveQuadProducts && HasQuadProducts()) {
      Multiply<Int8Dots<type(), kMayHaveQuadProducts>>(context, weight, args);
    } else {
      Multiply<Int8Dots<type(), false>>(context, weight, args);
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
