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
  const Writer writer(args.out, args.input);
  ParallelForEach(rows.count, width, [&](int64_t row) {
    const Offsets<2> offsets = rows.At(row);
    const Run<T> input = RowAt<T>(args.input, offsets[0]);
    NormalizeRow(input, RowAt<Weight>(args.weight, 0), args.weight_offset,
                 width, args.eps, writer, RowAt<T>(args.out, offsets[1]),
                 input.data + rows.strides[0][0]);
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
