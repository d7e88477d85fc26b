#include "infini/ops/operators/rms_norm_quantize.h"

#include "native/cpu/ops/norm/rms.h"
#include "native/cpu/ops/quantization/quantize_rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T, typename Weight>
void NormalizeAndQuantize(const Context& context,
                          const RmsNormQuantizeArgs& args) {
  const Tensor& normed = args.residual ? *args.residual : args.input;
  const LoopNest<2> rows = RowsOf(args.input, normed);
  const int64_t width = Extent(args.input, -1);
  const Writer writer;
  QuantizeAfter<T>(context, args, [&](int64_t row, Run<T> out) {
    const Offsets<2> offsets = rows.At(row);
    const Run<T> input = RowAt<T>(args.input, offsets[0]);
    const Run<T> values = RowAt<T>(normed, offsets[1]);
    if (args.residual)
      AddToRow(input, width, writer, values, input.data + rows.strides[0][0]);
    NormalizeRow(values, RowAt<Weight>(args.weight, 0), 0, width, args.eps,
                 writer, out, values.data + rows.strides[0][1]);
  });
}

}  // namespace

void RmsNormQuantize(const Context& context, const RmsNormQuantizeArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.weight.dtype(), [&](auto weight) {
      NormalizeAndQuantize<decltype(type), decltype(weight)>(context, args);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
