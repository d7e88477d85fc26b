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
  const Run<T> weight = RowOrNone<T>(args.weight);
  const Writer writer(args.input, args.input);
  ParallelForEach(rows.count, width, [&](int64_t row) {
    const Offsets<2> offsets = rows.At(row);
    const Run<T> input = RowAt<T>(args.input, offsets[0]);
    const Run<T> residual = RowAt<T>(args.residual, offsets[1]);
    AddToRow(input, width, writer, residual, input.data + rows.strides[0][0]);
    NormalizeRow(residual, weight, args.weight_offset, width, args.epsilon,
                 writer, input, residual.data + rows.strides[0][1]);
  });
}

}  // namespace

void FusedAddRmsNorm(const Context& /*context*/,
                     const FusedAddRmsNormArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(),
            [&](auto type) { AddAndNormalizeRows<decltype(type)>(args); });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
