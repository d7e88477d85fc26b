#ifndef INFINI_OPS_NATIVE_CPU_OPS_NORM_RMS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_NORM_RMS_H_

// Threads share the rows. A row is read twice, the second time from the cache
// while the next is fetched, so memory bounds the speed.

#include <cmath>

#include "core/element_types.h"
#include "native/cpu/simd/writer.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Of a vector. An absent one has no data.
template <typename T>
Run<T> RowOrNone(const std::optional<Tensor>& vector) {
  return vector ? RowAt<T>(*vector, 0) : Run<T>{nullptr, 1};
}

template <typename T>
float InverseRms(Run<T> input, int64_t width, float eps) {
  return 1 / std::sqrt(SumOfSquares(input, width) / static_cast<float>(width) +
                       eps);
}

template <typename T>
void AddToRow(Run<T> input, int64_t width, const Writer& writer,
              Run<T> residual, const T* upcoming) {
  writer.Write(
      residual, width, AreDense(input, residual),
      [=](auto chunk) { return Load(input, chunk) + Load(residual, chunk); },
      upcoming);
}

// out = input * (weight + offset) / sqrt(mean square + eps). Without weight
// data, that factor is left out.
template <typename T, typename Weight, typename... Upcoming>
void NormalizeRow(Run<T> input, Run<Weight> weight, float offset, int64_t width,
                  float eps, const Writer& writer, Run<T> out,
                  const Upcoming*... upcoming) {
  const Vec scale = Splat(InverseRms(input, width, eps));
  writer.Write(
      out, width, AreDense(input, weight, out),
      [=](auto chunk) {
        const Vec x = Load(input, chunk) * scale;
        return weight.data ? x * (Load(weight, chunk) + offset) : x;
      },
      upcoming...);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_NORM_RMS_H_
