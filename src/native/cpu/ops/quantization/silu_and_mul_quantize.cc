#include "infini/ops/operators/silu_and_mul_quantize.h"

#include "native/cpu/ops/elementwise/activate.h"
#include "native/cpu/ops/quantization/quantize_rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void SiluAndMulQuantize(const Context& context,
                        const SiluAndMulQuantizeArgs& args) {
  const LoopNest<1> rows = RowsOf(args.input);
  const int64_t width = Extent(args.out, -1);
  const Writer writer;
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    using T = decltype(type);
    QuantizeAfter<T>(context, args, [&](int64_t row, Run<T> out) {
      const Run<T> gate = RowAt<T>(args.input, rows.At(row)[0]);
      const Run<T> up{gate.data + width * gate.stride, gate.stride};
      writer.Write(out, width, AreDense(gate), [=](auto chunk) {
        return Apply(activation::Gate(), Load(gate, chunk), Load(up, chunk));
      });
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
