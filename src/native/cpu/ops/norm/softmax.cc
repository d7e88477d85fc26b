// Threads share the rows. The exponentials wait in float scratch memory for
// their sum, so each is computed once; they bound the speed.

#include <cmath>

#include "core/context.h"
#include "core/element_types.h"
#include "core/views.h"
#include "infini/ops/operators/softmax.h"
#include "native/cpu/ops/elementwise/cast_tensor.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/math.h"
#include "native/cpu/simd/writer.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Longer rows compute their exponentials twice instead of keeping them.
constexpr int64_t kLongestKeptRow = 1 << 20;
// Sums are taken in pieces, which keeps those of long rows accurate.
constexpr int64_t kPiece = 4096;

template <typename T>
void SoftmaxRow(Run<T> input, const T* upcoming, const Writer& writer,
                Run<T> out, int64_t width) {
  const Vec largest = Splat(LargestIn(input, width));
  float* const kept = width <= kLongestKeptRow
                          ? ThreadScratch<float>(RoundUp(width, kLanes))
                          : nullptr;
  // Both passes must walk alike, since `kept` is in the order of the walk.
  const bool dense = AreDense(input, out);
  double total = 0;
  for (int64_t first = 0; first < width; first += kPiece) {
    const int64_t length = Min(kPiece, width - first);
    total += SumChunks<T>(length, dense, [=](Vec sum, auto chunk) {
      chunk.first += first;
      Prefetch(upcoming + chunk.first);
      const Vec power = Pad(Exp(Load(input, chunk) - largest), chunk, 0);
      if (kept != nullptr) Store(power, kept + chunk.first);
      return sum + power;
    });
  }
  const Vec scale = Splat(static_cast<float>(1 / total));
  writer.Write(out, width, dense, [=](auto chunk) {
    return scale * (kept != nullptr ? Load(kept + chunk.first)
                                    : Exp(Load(input, chunk) - largest));
  });
}

void SoftmaxRow(Run<double> input, const double* /*upcoming*/,
                const Writer& /*writer*/, Run<double> out, int64_t width) {
  double largest = input[0];
  for (int64_t i = 1; i < width; ++i) largest = Max(largest, input[i]);
  double total = 0;
  for (int64_t i = 0; i < width; ++i) {
    out[i] = std::exp(input[i] - largest);
    total += out[i];
  }
  for (int64_t i = 0; i < width; ++i) out[i] /= total;
}

}  // namespace

void Softmax(const Context& /*context*/, const SoftmaxArgs& args) {
  const bool converts = args.input.dtype() != args.out.dtype();
  if (converts) CastTensor(args.input, args.out);
  const Tensor input = MoveToBack(converts ? args.out : args.input, args.dim);
  const Tensor out = MoveToBack(args.out, args.dim);
  const LoopNest<2> rows = RowsOf(input, out);
  const int64_t width = Extent(out, -1);
  const Writer writer(out, input);
  VisitType(FloatAndDoubleTypes{}, out.dtype(), [&](auto type) {
    using T = decltype(type);
    ParallelForEach(rows.count, 2 * width, [&](int64_t row) {
      const Offsets<2> offsets = rows.At(row);
      const Run<T> run = RowAt<T>(input, offsets[0]);
      SoftmaxRow(run, run.data + rows.strides[0][0], writer,
                 RowAt<T>(out, offsets[1]), width);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
