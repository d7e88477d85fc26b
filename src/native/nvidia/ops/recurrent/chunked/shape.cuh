// What the warps of the chunked delta rule share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SHAPE_CUH_

#include "native/cuda/device/held_pack.cuh"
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

// A number for each token, ordered so that one load brings a thread those for
// its four columns of a square.
class alignas(16) PerToken {
 public:
  __device__ float& operator[](int token) { return entries_[PlaceOf(token)]; }
  __device__ float operator[](int token) const {
    return entries_[PlaceOf(token)];
  }

  __device__ cuda::Pack<float, 4> OwnIn(int square) const {
    return cuda::LoadPack<4>(entries_ + 16 * square + Lane() % 4 * 4);
  }

  // Calls `body(own column, entry)`.
  template <typename Body>
  __device__ void ForEachIn(int square, Body body) const {
    const auto own = OwnIn(square);
#pragma unroll
    for (int i = 0; i < 4; ++i) body(4 * square + i, own[i]);
  }

 private:
  static __device__ int PlaceOf(unsigned token) {
    return token / 16 * 16 + token / 2 % 4 * 4 + token / 8 % 2 * 2 + token % 2;
  }

  float entries_[kTokens];
};

struct Gates {
  PerToken log2_decays;  // From the chunk's start through each token.
  PerToken strengths;
};

// What a chunk does, whatever the state.
template <typename T>
struct Factors {
  Strips<T, kTokens, kTokens> errors_to_updates;
  Strips<T, kTokens, kTokens> updates_to_outputs;
};

// For each token, its decay from the chunk's start or to its end, over the norm
// of its query or key.
struct Scales {
  PerToken recall;
  PerToken read;
  PerToken write;
  float decay;  // Of the whole chunk.
};

struct SolverScratch {
  // The lower triangle's squares, as each lane holds them.
  uint4 squares[kSquares * (kSquares + 1) / 2][32];
  PerToken log2_columns;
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

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SHAPE_CUH_
