// A team for each group, which reads it twice, an element at a time. A scale
// for the whole tensor first takes a pass of its own.

#include "native/shared/ops/activation_quantization/quantize.h"

#include <cmath>

#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "ops/quantization/quantizer.h"

namespace infini::ops::shared {

namespace {

// Magnitudes are compared as bits, so that NaN is the largest.
template <typename Values>
INFINI_OPS_HOST_DEVICE float LargestMagnitude(int64_t count, Values values) {
  unsigned largest = 0;
  for (int64_t i = team::Lane(); i < count; i += team::kSize)
    largest = Max(largest, BitCast<unsigned>(values(i)) & 0x7fffffffU);
  return BitCast<float>(team::Largest(largest));
}

// Elements of a row, from some column on.
struct Values {
  INFINI_OPS_HOST_DEVICE float operator()(int64_t i) const {
    return elements.AtOffset(offset + i * stride);
  }

  AnyVector<float, FloatTypes> elements;
  int64_t offset;
  int64_t stride;
};

struct Input {
  explicit Input(const Tensor& tensor)
      : rows(RowsOf(tensor)), elements(tensor), stride(tensor.stride(-1)) {}

  INFINI_OPS_HOST_DEVICE Values From(int64_t row, int64_t column) const {
    return {elements, rows.At(row)[0] + column * stride, stride};
  }

  LoopNest<1> rows;
  AnyVector<float, FloatTypes> elements;
  int64_t stride;
};

struct MeasureRow {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    const float magnitude = LargestMagnitude(width, input.From(row, 0));
    if (team::Lane() == 0) largest[row] = magnitude;
  }

  Input input;
  int64_t width;
  float* largest;
};

struct SetTensorScale {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t /*item*/) const {
    const float magnitude = LargestMagnitude(count, largest);
    if (team::Lane() == 0) quantizer.SetTensorScale(magnitude);
  }

  Quantizer quantizer;
  Values largest;
  int64_t count;
};

template <typename Code>
struct QuantizeGroup {
  static INFINI_OPS_HOST_DEVICE Code Round(float x) {
    constexpr float kLargest = kLargestCode<Code>;
    if constexpr (std::is_same_v<Code, int8_t>) {
      return x == x ? static_cast<Code>(rintf(Clamp(x, -kLargest, kLargest)))
                    : 0;
    } else {
      return Code(Clamp(x, -kLargest, kLargest));  // NaN passes.
    }
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t index) const {
    const int64_t group = TakeLast(index, quantizer.groups());
    const Quantizer::Row row = quantizer.RowAt(index);
    const Values values = input.From(index, group * quantizer.group_size());
    const int64_t length = quantizer.LengthOf(group);
    const float scale = quantizer.ScaleOf(
        row, group, [&] { return LargestMagnitude(length, values); });
    if (team::Lane() == 0) quantizer.Record(row, group, scale);
    Code* const codes = quantizer.CodesOf<Code>(row, group);
    for (int64_t i = team::Lane(); i < length; i += team::kSize)
      codes[i * quantizer.code_stride()] = Round(values(i) / scale);
  }

  Quantizer quantizer;
  Input input;
};

void ChooseTensorScale(const Context& context, const Quantizer& quantizer,
                       const Input& input) {
  const int64_t rows = quantizer.needs_whole_input() ? quantizer.rows() : 0;
  Temporaries temporaries(context);
  const Tensor largest = temporaries.Take({rows}, DataType::kFloat32);
  ForEachRow(context, rows, quantizer.width(),
             MeasureRow{input, quantizer.width(), largest.data<float>()});
  ForEachRow(
      context, 1, rows,
      SetTensorScale{
          quantizer, {AnyVector<float, FloatTypes>(largest), 0, 1}, rows});
}

}  // namespace

void Quantize(const Context& context, const QuantizeArgs& args) {
  const Quantizer quantizer(args);
  const Input input(args.input);
  if (quantizer.is_per_tensor()) ChooseTensorScale(context, quantizer, input);
  VisitType(CodeTypes{}, quantizer.dtype(), [&](auto code) {
    ForEachRow(context, quantizer.rows() * quantizer.groups(),
               quantizer.group_size(),
               QuantizeGroup<decltype(code)>{quantizer, input});
  });
}

}  // namespace infini::ops::shared
