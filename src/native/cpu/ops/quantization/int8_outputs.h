#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_OUTPUTS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_OUTPUTS_H_

#include "core/element_types.h"
#include "infini/ops/operators/linear.h"
#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

struct Range {
  int64_t first;
  int64_t count;
};

// The integer products' epilogue.
class Int8Outputs {
 public:
  explicit Int8Outputs(const LinearArgs& args)
      : out_(args.out), bias_(args.bias), rows_(RowsOf(args.out)) {}

  int64_t tokens() const { return rows_.count; }

  // Stores sums, which `sums` starts for each token, plus the bias. Columns
  // past the last are dropped.
  void Finish(Range tokens, Range columns, Run<float> sums) const {
    const int64_t width = Min(columns.count, Extent(out_, -1) - columns.first);
    VisitType(FloatTypes{}, out_.dtype(), [&](auto type) {
      using T = decltype(type);
      const auto columns_of = [&](const Tensor& tensor, int64_t offset) {
        const Run<T> row = RowAt<T>(tensor, offset);
        return Run<T>{&row[columns.first], row.stride};
      };
      const Run<T> bias = bias_ ? columns_of(*bias_, 0) : Run<T>{nullptr, 1};
      for (int64_t i = 0; i < tokens.count; ++i) {
        const Run<T> out = columns_of(out_, rows_.At(tokens.first + i)[0]);
        ForEachChunk(width, AreDense(bias, out), [&](auto chunk) {
          const Vec sum = Load(&sums[i] + chunk.first);
          Store(bias.data ? sum + Load(bias, chunk) : sum, out, chunk);
        });
      }
    });
  }

 private:
  const Tensor& out_;
  const std::optional<Tensor>& bias_;
  const LoopNest<1> rows_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_OUTPUTS_H_
