#include "native/cpu/ops/quantization/quantize_rows.h"

#include <vector>

#include "native/cpu/simd/pairs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Magnitudes are compared as bits, so that NaN is the largest.
template <typename T>
float LargestMagnitude(Run<T> run, int64_t length) {
  const auto larger = [](Vec a, Vec b) {
    const auto x = BitCast<IntVec>(a);
    const auto y = BitCast<IntVec>(b);
    return BitCast<Vec>(x > y ? x : y);
  };
  const auto step = [=](Vec largest, auto chunk) {
    return larger(largest, Abs(Load(run, chunk)));
  };
  return Reduce(FoldChunks<T>(length, AreDense(run), Vec{}, step, larger),
                larger);
}

template <typename Code, typename T>
void Round(Run<T> values, int64_t length, float scale, Run<Code> codes) {
  ForEachChunk(length, AreDense(values, codes), [=](auto chunk) {
    const Vec limit = Splat(kLargestCode<Code>);  // First, so that NaN passes.
    Store(Larger(-limit, Smaller(limit, Load(values, chunk) / scale)), codes,
          chunk);
  });
}

}  // namespace

template <typename T>
void QuantizeRow(const Quantizer& quantizer, int64_t index, Run<T> values) {
  const Quantizer::Row row = quantizer.RowAt(index);
  VisitType(CodeTypes{}, quantizer.dtype(), [&](auto code) {
    using Code = decltype(code);
    for (int64_t group = 0; group < quantizer.groups(); ++group) {
      const int64_t length = quantizer.LengthOf(group);
      const float scale = quantizer.ScaleOf(
          row, group, [&] { return LargestMagnitude(values, length); });
      quantizer.Record(row, group, scale);
      Round<Code>(
          values, length, scale,
          {quantizer.CodesOf<Code>(row, group), quantizer.code_stride()});
      values.data += length * values.stride;
    }
  });
}

template void QuantizeRow(const Quantizer&, int64_t, Run<Float16>);
template void QuantizeRow(const Quantizer&, int64_t, Run<BFloat16>);
template void QuantizeRow(const Quantizer&, int64_t, Run<float>);

void QuantizeRows(const Quantizer& quantizer, const Tensor& input) {
  const LoopNest<1> rows = RowsOf(input);
  const int64_t width = quantizer.width();
  VisitType(FloatTypes{}, input.dtype(), [&](auto type) {
    const auto row_at = [&](int64_t row) {
      return RowAt<decltype(type)>(input, rows.At(row)[0]);
    };
    if (quantizer.is_per_tensor()) {
      const int64_t count = quantizer.needs_whole_input() ? rows.count : 0;
      std::vector<float> largest(count);
      ParallelForEach(count, width, [&](int64_t row) {
        largest[row] = LargestMagnitude(row_at(row), width);
      });
      quantizer.SetTensorScale(
          LargestMagnitude<float>({largest.data(), 1}, count));
    }
    ParallelForEach(rows.count, width, [&](int64_t row) {
      QuantizeRow(quantizer, row, row_at(row));
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
