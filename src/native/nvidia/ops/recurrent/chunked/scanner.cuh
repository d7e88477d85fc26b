// The warpgroup that carries the state S through the chunks, in its sums. Its
// rows are value channels throughout, so each result is at once the left factor
// of the next product:
//   errors  = v^T - S k^T * recall
//   updates = errors * errors_to_updates^T
//   outputs = S q^T * read + updates * updates_to_outputs^T
//   S       = S * decay + (updates * write) k

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SCANNER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SCANNER_CUH_

#include "native/nvidia/ops/recurrent/chunked/shape.cuh"

namespace infini::ops::nvidia::chunked {

template <typename T, int kKeySize>
class Scanner {
 public:
  __device__ explicit Scanner(Shared<T, kKeySize>& shared)
      : shared_(shared),
        inputs_(shared.input_ring),
        factors_(shared.factor_ring) {}

  __device__ void Run(const cuda::DeltaRule& task, const Work& work) {
    if (work.request.resumes) {
      ForEachStored(task.pool, work.request.source, work,
                    [](auto* stored, float* own, auto size) {
                      const auto pack = cuda::LoadPack<size>(stored);
#pragma unroll
                      for (int i = 0; i < size; ++i) own[i] = pack[i];
                    });
    }
#pragma unroll 1
    for (int left = work.length; left > 0; left -= kTokens) Advance();
    ForEachStored(
        task.final_states, work.request.target, work,
        [](auto* stored, float* own, auto size) {
          using State = std::remove_pointer_t<decltype(stored)>;
          cuda::StorePack(
              cuda::PackOf<State, size>([&](int i) { return own[i]; }), stored);
        });
  }

 private:
  using Columns = Fragments<1, kTokens>;  // One for each token.

  template <int kColumns>
  struct Narrowed {
    __device__ explicit Narrowed(const Fragments<1, kColumns>& sums) {
#pragma unroll
      for (int step = 0; step < kColumns / 16; ++step)
        sums.template NarrowInto<T>(steps[step], 0, step);
    }

    uint32_t steps[kColumns / 16][4];
  };

  // Calls `body(stored, own, size)` on pairs of this thread's entries, or on
  // each alone where they do not lie in pairs.
  template <typename Body>
  __device__ void ForEachStored(const shared::Floats<4>& states, int64_t index,
                                const Work& work, Body body) {
    VisitFloats(states.elements.dtype, [&](auto type) {
      using State = decltype(type);
      const int64_t stride = states.strides[3];
#pragma unroll
      for (int own = 0; own < 2; ++own) {
        State* const row = states.AddressOf<State>(
            index, work.head,
            work.first_value + 16 * GroupWarp() + state_.RowOf(own),
            state_.FirstColumn());
        if (stride == 1 &&
            reinterpret_cast<uintptr_t>(row) % (2 * sizeof(State)) == 0) {
          state_.ForEachIn(own, [&](int i, float& value) {
            if (i % 2 == 0)
              body(row + state_.ColumnStep(i), &value,
                   std::integral_constant<int, 2>());
          });
        } else {
          state_.ForEachIn(own, [&](int i, float& value) {
            body(row + state_.ColumnStep(i) * stride, &value,
                 std::integral_constant<int, 1>());
          });
        }
      }
    });
    __syncwarp();
  }

  static __device__ void ScaleColumns(const PerToken& scales, Columns& sums) {
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      scales.ForEachIn(square, [&](int i, float scale) {
        sums.At(0, i) *= scale;
        sums.At(1, i) *= scale;
      });
    }
  }

  // For a transposing load or store of this warp's channels of 16 tokens.
  __device__ uint32_t AddressOfValues(int square) const {
    return shared_.inputs[inputs_.stage()].values.AddressOf(
        16 * square + Lane() / 16 * 8 + Lane() % 8,
        16 * GroupWarp() + Lane() / 8 % 2 * 8);
  }

  __device__ void SubtractFromValues(const PerToken& scales,
                                     Columns& recalled) const {
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      uint32_t quarters[4];
      ptx::LoadTransposedMatrices(quarters, AddressOfValues(square));
      const auto values = BitCast<cuda::HeldPack<T, 8>>(quarters);
      scales.ForEachIn(square, [&](int i, float scale) {
#pragma unroll
        for (int own = 0; own < 2; ++own) {
          recalled.At(own, i) = values[i / 2 % 2 * 4 + own * 2 + i % 2] -
                                scale * recalled.At(own, i);
        }
      });
    }
  }

  __device__ void Advance() {
    const Narrowed<kKeySize> state(state_);
    inputs_.AwaitFull();
    factors_.AwaitFull();
    const auto& inputs = shared_.inputs[inputs_.stage()];
    const Factors<T>& factors = shared_.factors[factors_.stage()];
    const Scales& scales = shared_.scales[factors_.stage()];
    const float decay = scales.decay;
    Columns errors;
    Columns outputs;
    StartDotProducts<T>(state.steps, inputs.keys, false, errors);
    state_.Scale(0, decay);
    state_.Scale(1, decay);
    Pin(state_);

    ptx::WaitForProducts<0>();
    Pin(errors);
    StartDotProducts<T>(state.steps, inputs.queries, false, outputs);
    SubtractFromValues(scales.recall, errors);
    Columns updates;
    StartDotProducts<T>(Narrowed<kTokens>(errors).steps,
                        factors.errors_to_updates, false, updates);
    ptx::WaitForProducts<1>();
    Pin(outputs);
    ScaleColumns(scales.read, outputs);
    Pin(outputs);

    ptx::WaitForProducts<0>();
    Pin(updates);
    StartDotProducts<T>(Narrowed<kTokens>(updates).steps,
                        factors.updates_to_outputs, true, outputs);
    ScaleColumns(scales.write, updates);
    StartWeightedSums<T>(Narrowed<kTokens>(updates).steps, inputs.keys, 0, true,
                         state_);

    ptx::WaitForProducts<1>();
    Pin(outputs);
    factors_.ReleaseByEachLaneAndAdvance();
    const Narrowed<kTokens> results(outputs);
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      ptx::StoreTransposedMatrices(results.steps[square],
                                   AddressOfValues(square));
    }
    shared_.output_ring.full[inputs_.stage()].Arrive();
    ptx::WaitForProducts<0>();
    Pin(state_);
    inputs_.ReleaseAndAdvance();
  }

  Shared<T, kKeySize>& shared_;
  RingCursor<kInputStages> inputs_;
  RingCursor<kFactorStages> factors_;
  Fragments<1, kKeySize> state_;
};

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SCANNER_CUH_
