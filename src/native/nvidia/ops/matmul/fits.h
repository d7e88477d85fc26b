// What the skeletons ask of a 16-bit product, but for its weight.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_FITS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_FITS_H_

#include "core/element_types.h"
#include "native/cuda/packed_rows.h"
#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/matmul/problem.h"
#include "native/nvidia/product/thin/shape.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia {

inline bool HasChunks(const Tensor& tensor) {
  return cuda::HasPackedRows(tensor, thin::kChunkBytes / 2, thin::kChunkBytes);
}

inline bool FitsSkeletons(const LinearProblem& problem) {
  const Factors& factors = problem.factors;
  const DataType dtype = problem.out.dtype();
  // A norm's weights are applied before its factor, which float16 has no range
  // for.
  return problem.out.ndim() == 2 && Contains(HalfTypes{}, dtype) &&
         HasChunks(factors.input) && factors.has_int_extents() &&
         (factors.norm_weight == nullptr ||
          (dtype == DataType::kBFloat16 && HasChunks(*factors.norm_weight)));
}

// Whether the epilogue can take four outputs at a time.
inline bool HasRuns(const LinearProblem& problem) {
  const auto has_runs = [](const Tensor* tensor) {
    return tensor == nullptr || cuda::HasPackedRows(*tensor, 4, 8);
  };
  return has_runs(&problem.out) && has_runs(problem.bias) &&
         has_runs(problem.residual);
}

inline bool FitsHopper(Gpu gpu, const LinearProblem& problem) {
  return gpu.runs_hopper_kernels && problem.out.numel() > 0 &&
         CanMap(problem.factors.input) && HasRuns(problem);
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_FITS_H_
