// What the warps of the chunked delta rule share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SHAPE_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/cuda/ops/recurrent/delta_rule.h"
#include "native/nvidia/ops/recurrent/chunked/run.h"
#include "native/nvidia/ptx/pinned.cuh"
#include "native/nvidia/tile/products.cuh"
#include "native/nvidia/tile/ring.cuh"

namespace infini::ops::nvidia::chunked {

inline constexpr int kGroup = ptx::kWarpgroupSize;
inline constexpr int kSolvers = 2;
inline constexpr int kInputStages = 4;
inline constexpr int kFactorStages = 3;
// Squares of 16 x 16 along a side of a chunk's matrices: one for each warp.
inline constexpr int kSquares = kTokens / 16;

__device__ inline int Lane() { return threadIdx.x % 32; }
__device__ inline int GroupWarp() { return threadIdx.x % kGroup / 32; }

// Calls `visitor(T{})`, so that a loop need not look at the dtype.
template <typename Visitor>
__device__ void VisitFloats(DataType dtype, Visitor visitor) {
  if (dtype == DataType::kFloat32) return visitor(float{});
  if (dtype == DataType::kBFloat16) return visitor(BFloat16{});
  visitor(Float16{});
}

// A block's part of the call.
struct Work : cuda::StateRows {
  __device__ explicit Work(const cuda::DeltaRule& task)
      : StateRows(task, blockIdx.x, kValues),
        request(task.requests[request_index]),
        length(ptx::Uniform(static_cast<int>(request.length))) {}

  Request request;
  int length;
};

// Past the request's end the gates are 0, and the rest is another's.
template <typename T, int kKeySize>
struct Inputs {
  Strips<T, kTokens, kKeySize> queries;
  Strips<T, kTokens, kKeySize> keys;
  Strips<T, kTokens, kValues> values;  // And later the outputs.
};

struct alignas(8) Gates {
  float log2_decays[kTokens];  // From the chunk's start through each token.
  float strengths[kTokens];
};

// What a chunk does, whatever the state. The upper triangles stay zeros.
template <typename T>
struct Factors {
  Strips<T, kTokens, kTokens> errors_to_updates;
  Strips<T, kTokens, kTokens> updates_to_outputs;
};

// For each token, its decay from the chunk's start or to its end, over the norm
// of its query or key.
struct alignas(8) Scales {
  float recall[kTokens];
  float read[kTokens];
  float write[kTokens];
  float decay;  // Of the whole chunk.
};

struct SolverScratch {
  // The lower triangle's squares, as each lane holds them.
  uint4 squares[kSquares * (kSquares + 1) / 2][32];
  float log2_columns[kTokens];
};

template <typename T, int kKeySize>
struct Shared {
  Inputs<T, kKeySize> inputs[kInputStages];
  Factors<T> factors[kFactorStages];
  SolverScratch scratch[kSolvers];
  Gates gates[kInputStages];
  Scales scales[kFactorStages];
  Ring<kInputStages> input_ring;
  Ring<kFactorStages> factor_ring;
  Ring<kInputStages> output_ring;  // Only ever awaited full.
};

// Calls `body(i, value)` with the entries of `vector` for a thread's columns.
template <typename Body>
__device__ void ForEachColumn(const float* vector, int square, Body body) {
  using Sums = Fragments<1, kTokens>;
#pragma unroll
  for (int i = 4 * square; i < 4 * square + 4; i += 2) {
    const float2 pair = *reinterpret_cast<const float2*>(
        vector + Sums::FirstColumn() + Sums::ColumnStep(i));
    body(i, pair.x);
    body(i + 1, pair.y);
  }
}

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SHAPE_CUH_
