#include "infini/ops/operators/fused_add_rms_norm.h"
#include "core/context.h"
#include "core/views.h"
#include "native/cpu/ops/norm/rms.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void AddAndNormalizeRows(const FusedAddRmsNormArgs& args) {
  const LoopNest<2> rows = RowsOf(args.input, args.residual);
  const int64_t width = Extent(args.input, -1);
  const Run<T> weight =
      args.weight ? RowAt<T>(*args.weight, 0) : Run<T>{nullptr, 1};
  ParallelForEach(rows.count, width, [&](int64_t row) {
    const Offsets<2> offsets = rows.At(row);
    const Run<T> input = RowAt<T>(args.input, offsets[0]);
    const Run<T> residual = RowAt<T>(args.residual, offsets[1]);
    const float squares =
        SumChunks(width, AreDense(input, residual), [=](Vec sum, auto chunk) {
          Store(Load(input, chunk) + Load(residual, chunk), residual, chunk);
          const Vec rounded = Load(residual, chunk);
          return MulAdd(rounded, rounded, sum);
        });
    ScaleRow(residual, weight, width, squares, args.epsilon, input);
  });
}

}  // namespace

void FusedAddRmsNorm(const Context& /*context*/,
                     const FusedAddRmsNormArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(),
            [&](auto type) { AddAndNormalizeRows<decltype(type)>(args); });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
