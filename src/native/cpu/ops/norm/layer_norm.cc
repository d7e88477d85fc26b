// Threads share the rows. A row is read three times, the last two from the
// cache: a variance from the mean square would cancel. Bound by memory.

#include "infini/ops/operators/layer_norm.h"
#include "core/context.h"
#include "core/views.h"
#include "native/cpu/ops/norm/rms.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T, typename Weight>
void StandardizeRow(Run<T> input, Run<Weight> weight, Run<Weight> bias,
                    int64_t width, float eps, const Writer& writer, Run<T> out,
                    const T* upcoming) {
  const auto average = [=](auto step) {
    return SumChunks<T>(width, AreDense(input), step) /
           static_cast<float>(width);
  };
  float mean =
      average([=](Vec sum, auto chunk) { return sum + Load(input, chunk); });
  const auto deviation = [&mean, input](auto chunk) {
    return Pad(Load(input, chunk) - mean, chunk, 0);
  };
  const auto add_square = [=](Vec sum, auto chunk) {
    const Vec x = deviation(chunk);
    return MulAdd(x, x, sum);
  };
  float variance = average(add_square);
  // In a row that is nearly constant, the mean's rounding error would show.
  if (mean * mean > 64 * variance) {
    mean +=
        average([=](Vec sum, auto chunk) { return sum + deviation(chunk); });
    variance = average(add_square);
  }
  const Vec scale = Splat(1 / std::sqrt(variance + eps));
  writer.Write(
      out, width, AreDense(input, weight, bias, out),
      [=](auto chunk) {
        Vec x = (Load(input, chunk) - mean) * scale;
        if (weight.data) x *= Load(weight, chunk);
        return bias.data ? x + Load(bias, chunk) : x;
      },
      upcoming);
}

template <typename T, typename Weight>
void StandardizeRows(const LayerNormArgs& args) {
  const Tensor& normed = args.residual ? *args.residual : args.input;
  const LoopNest<3> rows = RowsOf(args.input, normed, args.out);
  const int64_t width = Extent(args.input, -1);
  const Run<Weight> weight = RowOrNone<Weight>(args.weight);
  const Run<Weight> bias = RowOrNone<Weight>(args.bias);
  ParallelFor(rows.count, width, [&](int64_t begin, int64_t end) {
    const Writer writer(args.out, args.input);
    for (int64_t row = begin; row < end; ++row) {
      const Offsets<3> offsets = rows.At(row);
      const Run<T> input = RowAt<T>(args.input, offsets[0]);
      const Run<T> values = RowAt<T>(normed, offsets[1]);
      if (args.residual) {
        AddToRow(input, width, Writer(), values,
                 input.data + rows.strides[0][0]);
      }
      StandardizeRow(values, weight, bias, width, args.eps, writer,
                     RowAt<T>(args.out, offsets[2]),
                     values.data + rows.strides[0][1]);
    }
  });
}

}  // namespace

void LayerNorm(const Context& /*context*/, const LayerNormArgs& args) {
  const DataType weight_dtype =
      args.weight.value_or(args.bias.value_or(args.input)).dtype();
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, weight_dtype, [&](auto weight) {
      StandardizeRows<decltype(type), decltype(weight)>(args);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
