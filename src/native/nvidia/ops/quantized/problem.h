// A call of `cutlass_scaled_mm`, as the kernels see it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_PROBLEM_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_PROBLEM_H_

#include "infini/ops/operators/cutlass_scaled_mm.h"
#include "native/nvidia/product/factors.h"
#include "ops/matmul/scale_terms.h"

namespace infini::ops::nvidia {

struct ScaledProblem {
  explicit ScaledProblem(const CutlassScaledMmArgs& args)
      : input(args.a), weight(args.b.T()), terms(Lower(args)), out(args.out) {}

  bool is_int8() const { return input.dtype() == DataType::kInt8; }

  // The main loop applies scales by block, and the epilogue any others.
  bool is_by_block() const {
    return terms.are_by_block || terms.columns_per_scale != 1;
  }

  Factors factors() const {
    Factors factors{input, weight};
    if (is_by_block()) factors.scales = &terms.of_b;
    return factors;
  }

  const Tensor& input;
  Tensor weight;
  ScaleTerms terms;
  const Tensor& out;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_PROBLEM_H_
