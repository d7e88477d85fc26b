#include "infini/ops/operators/rms_norm.h"
#include "core/context.h"
#include "core/views.h"
#include "native/cpu/ops/norm/rms.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T, typename Weight>
void NormalizeRows(const RmsNormArgs& args) {
  const LoopNest<2> rows = RowsOf(args.input, args.out);
  const int64_t width = Extent(args.input, -1);
  ParallelForEach(rows.count, width, [&](int64_t row) {
    const Offsets<2> offsets = rows.At(row);
    const Run<T> input = RowAt<T>(args.input, offsets[0]);
    const float squares =
        SumChunks(width, AreDense(input), [=](Vec sum, auto chunk) {
          const Vec x = Load(input, chunk);
          return MulAdd(x, x, sum);
        });
    ScaleRow(input, RowAt<Weight>(args.weight, 0), width, squares, args.eps,
             RowAt<T>(args.out, offsets[1]));
  });
}

}  // namespace

void RmsNorm(const Context& /*context*/, const RmsNormArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.weight.dtype(), [&](auto weight) {
      NormalizeRows<decltype(type), decltype(weight)>(args);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
