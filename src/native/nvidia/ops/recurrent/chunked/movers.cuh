// The four warps that move chunks between global and shared memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_MOVERS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_MOVERS_CUH_

#include "native/nvidia/ops/recurrent/chunked/shape.cuh"
#include "native/nvidia/ptx/tma.cuh"

namespace infini::ops::nvidia::chunked {

// The dimensions are channels, tokens, heads and the batch.
struct Maps {
  CUtensorMap q;
  CUtensorMap k;
  CUtensorMap v;
};

// A state is gone after one such step. The limit keeps the sums of a chunk's
// steps finite, and their differences precise.
inline constexpr float kLeastLog2Decay = -64;

template <typename T, int kKeySize>
__device__ void LoadVectors(const Maps& maps, const Work& work,
                            Shared<T, kKeySize>& shared) {
  RingCursor ring(shared.input_ring);
  const auto batch = static_cast<int>(work.request.batch);
  for (int first = 0; first < work.length; first += kTokens, ring.Advance()) {
    ptx::Barrier& full = ring.AwaitEmpty();
    if (!ptx::ElectOne()) continue;
    Inputs<T, kKeySize>& inputs = shared.inputs[ring.stage()];
    const int token = static_cast<int>(work.request.first) + first;
    full.ArriveExpecting(sizeof(inputs));
#pragma unroll
    for (int strip = 0; strip < inputs.keys.kCount; ++strip) {
      const int4 corner{strip * inputs.keys.kRowElements, token, work.key_head,
                        batch};
      ptx::LoadBox(inputs.keys.elements[strip], maps.k, corner, full);
      ptx::LoadBox(inputs.queries.elements[strip], maps.q, corner, full);
    }
    ptx::LoadBox(inputs.values.elements, maps.v,
                 {work.first_value, token, work.head, batch}, full);
  }
}

// Each lane has two neighbouring tokens, and loads them a chunk ahead.
// `store(pair, gates)` puts them into a stage.
template <typename Shared, typename Store>
__device__ void LoadGate(const shared::Floats<3>& gate, const Work& work,
                         Shared& shared, Store store) {
  VisitFloats(gate.elements.dtype, [&](auto type) {
    using Gate = decltype(type);
    const Gate* const gates =
        gate.AddressOf<Gate>(work.request.batch, work.request.first, work.head);
    const auto load = [&](int token) {
      return token < work.length ? gates[token * gate.strides[1]] : Gate{};
    };
    Gate next[] = {load(2 * Lane()), load(2 * Lane() + 1)};
    RingCursor ring(shared.input_ring);
    for (int first = 0; first < work.length; first += kTokens, ring.Advance()) {
      const float2 pair{cuda::Widen(next[0]), cuda::Widen(next[1])};
      next[0] = load(first + kTokens + 2 * Lane());
      next[1] = load(first + kTokens + 2 * Lane() + 1);
      ptx::Barrier& full = ring.AwaitEmpty();
      store(pair, shared.gates[ring.stage()]);
      full.Arrive();
    }
  });
}

__device__ inline void StoreDecays(float2 g, Gates& gates) {
  const auto log2_of = [](float x) {  // Keeps a NaN.
    return x * kLog2E < kLeastLog2Decay ? kLeastLog2Decay : x * kLog2E;
  };
  const float first = log2_of(g.x);
  const float both = first + log2_of(g.y);
  float earlier = 0;
  float total = both;
#pragma unroll
  for (int mask = 1; mask < 32; mask *= 2) {
    const float other = __shfl_xor_sync(~0U, total, mask);
    if (Lane() & mask) earlier += other;
    total += other;
  }
  gates.log2_decays[2 * Lane()] = earlier + first;
  gates.log2_decays[2 * Lane() + 1] = earlier + both;
}

__device__ inline void StoreStrengths(float2 beta, Gates& gates) {
  gates.strengths[2 * Lane()] = beta.x;
  gates.strengths[2 * Lane() + 1] = beta.y;
}

// Not by TMA, which would write past a ragged request's end.
template <typename T, int kKeySize>
__device__ void StoreOutputs(const cuda::DeltaRule& task, const Work& work,
                             Shared<T, kKeySize>& shared) {
  constexpr int kRowsAtOnce = 4;
  RingCursor outputs(shared.output_ring);
  RingCursor inputs(shared.input_ring);
  const int own_row = Lane() / 8;
  const int column = Lane() % 8 * 8;
  T* to =
      task.out.AddressOf<T>(work.request.batch, work.request.first + own_row,
                            work.head, work.first_value + column);
  for (int left = work.length; left > 0; left -= kTokens, outputs.Advance()) {
    outputs.AwaitFull();
    const auto& values = shared.inputs[inputs.stage()].values;
#pragma unroll 1
    for (int row = own_row; row < kTokens; row += 4 * kRowsAtOnce) {
      uint4 pieces[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        pieces[i] =
            ptx::LoadShared(values.AddressOf(row + i * kRowsAtOnce, column));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i, to += kRowsAtOnce * task.out.strides[1]) {
        if (row + i * kRowsAtOnce < left)
          *reinterpret_cast<uint4*>(to) = pieces[i];
      }
    }
    inputs.ReleaseByEachLaneAndAdvance();
  }
}

template <typename T, int kKeySize>
__device__ void MoveChunks(const cuda::DeltaRule& task, const Maps& maps,
                           const Work& work, Shared<T, kKeySize>& shared) {
  switch (ptx::Uniform(GroupWarp())) {
    case 0:
      return LoadVectors(maps, work, shared);
    case 1:
      return LoadGate(task.g, work, shared,
                      [](float2 g, Gates& gates) { StoreDecays(g, gates); });
    case 2:
      return LoadGate(task.beta, work, shared, [](float2 beta, Gates& gates) {
        StoreStrengths(beta, gates);
      });
    default:
      return StoreOutputs(task, work, shared);
  }
}

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_MOVERS_CUH_
