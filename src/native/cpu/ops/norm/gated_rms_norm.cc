// Threads share the rows. Bound by memory, or on few cores by the exponential.

#include "infini/ops/operators/gated_rms_norm.h"
#include "core/context.h"
#include "core/views.h"
#include "native/cpu/ops/norm/rms.h"
#include "native/cpu/simd/math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T, typename Weight>
void NormalizeAndGateRows(const GatedRmsNormArgs& args) {
  const LoopNest<3> rows = RowsOf(args.input, args.gate, args.out);
  const int64_t width = Extent(args.input, -1);
  const Run<Weight> weight = RowAt<Weight>(args.weight, 0);
  ParallelFor(rows.count, width, [&](int64_t begin, int64_t end) {
    const Writer writer(args.out, args.input, args.gate);
    for (int64_t row = begin; row < end; ++row) {
      const Offsets<3> offsets = rows.At(row);
      const Run<T> input = RowAt<T>(args.input, offsets[0]);
      const Run<T> gate = RowAt<T>(args.gate, offsets[1]);
      const Run<T> out = RowAt<T>(args.out, offsets[2]);
      const Vec scale = Splat(InverseRms(input, width, args.eps));
      writer.Write(
          out, width, AreDense(input, gate, weight, out),
          [=](auto chunk) {
            const Vec z = Load(gate, chunk);
            return Load(input, chunk) * scale * Load(weight, chunk) *
                   Logistic(z, z);
          },
          input.data + rows.strides[0][0], gate.data + rows.strides[0][1]);
    }
  });
}

}  // namespace

void GatedRmsNorm(const Context& /*context*/, const GatedRmsNormArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.weight.dtype(), [&](auto weight) {
      NormalizeAndGateRows<decltype(type), decltype(weight)>(args);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
