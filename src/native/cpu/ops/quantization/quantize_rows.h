#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_QUANTIZE_ROWS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_QUANTIZE_ROWS_H_

// Threads share the rows. A group is read twice, the second time from the
// cache, which also holds a fused step's row. Bound by memory, or on few cores
// by the rounding.

#include "core/context.h"
#include "native/cpu/runs.h"
#include "native/cpu/scratch.h"
#include "native/shared/temporaries.h"
#include "ops/quantization/quantizer.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// A scale for the whole tensor must have been set.
template <typename T>
void QuantizeRow(const Quantizer& quantizer, int64_t index, Run<T> values);

void QuantizeRows(const Quantizer& quantizer, const Tensor& input);

// Quantizes what `write(row, values)` makes of each row, in the input's dtype
// `T`, and so gives the bits of the two separate calls.
template <typename T, typename Args, typename Write>
void QuantizeAfter(const Context& context, const Args& args,
                   const Write& write) {
  const Quantizer quantizer(args);
  const int64_t width = quantizer.width();
  if (quantizer.needs_whole_input()) {
    shared::Temporaries temporaries(context);
    const Tensor whole = temporaries.Take(args.out.shape(), kDataTypeOf<T>);
    ParallelForEach(quantizer.rows(), width, [&](int64_t row) {
      write(row, RowAt<T>(whole, row * width));
    });
    return QuantizeRows(quantizer, whole);
  }
  if (quantizer.is_per_tensor()) quantizer.SetTensorScale(0);
  ParallelForEach(quantizer.rows(), 2 * width, [&](int64_t row) {
    const Run<T> values{ThreadScratch<T>(width), 1};
    write(row, values);
    QuantizeRow(quantizer, row, values);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_QUANTIZE_ROWS_H_
