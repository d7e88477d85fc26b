// How a slice of an expert's weight gets to shared memory. A format has:
//
//   kParts          How many 16-bit numbers add up to a weight.
//   kIsTransposed   Whether a slice's lines run along the outputs.
//   kIsAsync        Whether `Fetch` returns before its loads arrive.
//   is_in_order()   Whether place k of a row meets the input's channel k,
//   ChannelAt()     and otherwise which it meets, if any.
//   Fetch()         All threads call it. It pads the slice with zeros.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_FORMATS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_FORMATS_CUH_

#include "native/nvidia/ops/moe_tiles/slices.cuh"
#include "ops/quantization/code_layout.h"

namespace infini::ops::nvidia::moe_tiles {

template <typename T, bool kTransposed>
class Plain {
 public:
  static constexpr int kParts = 1;
  static constexpr bool kIsTransposed = kTransposed;
  static constexpr bool kIsAsync = true;

  // [E, N, K], or if transposed [E, K, N].
  explicit Plain(const Tensor& weights)
      : lines_(weights),
        count_(Extent(weights, 1)),
        expert_stride_(weights.stride(0)),
        line_stride_(weights.stride(1)) {}

  __device__ bool is_in_order() const { return true; }
  __device__ int64_t ChannelAt(int /*expert*/, int64_t place) const {
    return place;
  }

  template <typename Part>
  __device__ void Fetch(int expert, int64_t first_output, int64_t first,
                        Part (&parts)[kParts]) const {
    const int64_t first_line = kTransposed ? first : first_output;
    const int64_t start = expert * expert_stride_ + first_line * line_stride_;
    lines_.Fetch([&](int line) { return start + line * line_stride_; },
                 count_ - first_line, kTransposed ? first_output : first,
                 parts[0]);
  }

 private:
  Lines<T> lines_;
  int64_t count_;
  int64_t expert_stride_;
  int64_t line_stride_;
};

using WeightBlock = float[kCodeBlock];

// A thread decodes a block of one output's codes at a time. `Codes` has the
// format's two functions about order, and `Decode(expert, output, place,
// block)`, which leaves the zeros where there is no weight.
template <typename Codes, int kNumbers>
struct Decoded : Codes {
  static constexpr int kParts = kNumbers;
  static constexpr bool kIsTransposed = false;
  static constexpr bool kIsAsync = false;

  template <typename T, int kOutputs>
  __device__ void Fetch(int expert, int64_t first_output, int64_t first,
                        Slice<T, kOutputs> (&parts)[kParts]) const {
#pragma unroll 1
    for (int i = threadIdx.x; i < kOutputs * kSliceDepth / kCodeBlock;
         i += kThreads) {
      const int line = i % kOutputs;
      const int column = i / kOutputs * kCodeBlock;
      WeightBlock block = {};
      this->Decode(expert, first_output + line, first + column, block);
      // Each part is what rounding has left of those before it.
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        cuda::Pack<T, kCodeBlock> rounded;
#pragma unroll
        for (int j = 0; j < kCodeBlock; ++j) {
          rounded.Set(j, block[j]);
          block[j] -= rounded[j];
        }
        cuda::StorePack(rounded, &parts[part].lines[line][column]);
      }
    }
  }
};

}  // namespace infini::ops::nvidia::moe_tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_FORMATS_CUH_
