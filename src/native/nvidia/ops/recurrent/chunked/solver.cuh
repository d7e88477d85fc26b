// The warpgroups that work out a chunk's `Factors` and `Scales`. With D the
// decays between its tokens, and q and k normalized:
//   errors_to_updates = (I + beta * (k k^T * D, below the diagonal))^-1 * beta
//   updates_to_outputs = q k^T * D, from the diagonal down
// Each warp has 16 rows, and so the squares up to its own on the diagonal.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SOLVER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SOLVER_CUH_

#include "native/nvidia/ops/recurrent/chunked/square.cuh"

namespace infini::ops::nvidia::chunked {

template <typename T, int kKeySize>
class Solver {
 public:
  __device__ Solver(const cuda::DeltaRule& task, Shared<T, kKeySize>& shared,
                    int index)
      : task_(task),
        shared_(shared),
        scratch_(shared.scratch[index]),
        index_(index),
        warp_(ptx::Uniform(GroupWarp())),
        inputs_(shared.input_ring),
        factors_(shared.factor_ring) {}

  __device__ void Run(int length) {
    inputs_.Advance(index_);
    factors_.Advance(index_);
#pragma unroll 1
    for (int left = length - index_ * kTokens; left > 0;
         left -= kSolvers * kTokens) {
      inputs_.AwaitFull();
      if (left < kTokens) ClearTokensFrom(left);
      Solve();
      inputs_.Advance(kSolvers);
      factors_.Advance(kSolvers);
    }
  }

 private:
  using Products = Fragments<1, kTokens>;
  using Vectors = HeldRows<kKeySize>;

  // Of a thread's two rows.
  struct RowTerms {
    float log2_decays[2];
    float key_scales[2];
    float query_scales[2];
  };

  __device__ void Sync() const { ptx::SyncThreads<kGroup>(1 + index_); }

  __device__ int RowOf(int own) const {
    return 16 * warp_ + Products::RowOf(own);
  }

  // Another request's NaN would pass through a factor of 0.
  __device__ void ClearTokensFrom(int first) {
    const auto& inputs = shared_.inputs[inputs_.stage()];
    const int column = threadIdx.x % 8 * 8;
    for (int row = first + threadIdx.x % kGroup / 8; row < kTokens;
         row += kGroup / 8) {
      ptx::StoreShared(inputs.values.AddressOf(row, column), {});
      for (int i = column; i < kKeySize; i += inputs.keys.kRowElements)
        ptx::StoreShared(inputs.keys.AddressOf(row, i), {});
    }
    ptx::PublishSharedStores();
    Sync();
  }

  __device__ void Solve() {
    const auto& inputs = shared_.inputs[inputs_.stage()];
    const Gates& gates = shared_.gates[inputs_.stage()];
    Products likeness;
    Products scores;
    RowTerms rows;
    Multiply(inputs.keys, inputs.keys, 1, likeness, rows.key_scales);
    Multiply(inputs.queries, inputs.keys, task_.query_scale, scores,
             rows.query_scales);
    ptx::Barrier& full = factors_.AwaitEmpty();
    StoreScales(gates, rows);
    Sync();
    const SquareSums diagonal =
        InverseOfIdentityMinus(Decay(gates, rows, likeness, scores));
    StoreSquare(warp_, diagonal.Narrowed());
    Sync();
    SolveRow(gates, diagonal);
    ptx::PublishSharedStores();
    full.Arrive();
  }

  // Also gives `scale` over the norms of this thread's rows of `left`.
  template <typename Buffer>
  __device__ void Multiply(const Buffer& left, const Buffer& right, float scale,
                           Products& products, float (&scales)[2]) const {
    Vectors vectors;
    vectors.Load(left, 0);
    scales[0] = scales[1] = scale;
    if (task_.normalizes) {
      SquareSums gram;
#pragma unroll
      for (const auto& quarters : vectors.factors) {
        const auto part = BitCast<Square>(quarters);
        gram.AddDotProducts<T>(part, part);
      }
      const int row = Lane() / 4;
#pragma unroll
      for (int own = 0; own < 2; ++own) {
        const float squares = __shfl_sync(
            ~0U, row % 2 ? gram.At(own, 2 * own + 1) : gram.At(own, 2 * own),
            row / 2, 4);
        scales[own] *= rsqrtf(squares + kL2NormEps);
      }
    }
    StartDotProducts<T>(vectors.factors, right, false, products);
    ptx::WaitForProducts<0>();
    Pin(products);
  }

  __device__ void StoreScales(const Gates& gates, RowTerms& rows) {
    Scales& scales = shared_.scales[factors_.stage()];
    const float log2_whole = gates.log2_decays[kTokens - 1];
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      const int row = RowOf(own);
      const float log2_decay = rows.log2_decays[own] = gates.log2_decays[row];
      const float key_scale = rows.key_scales[own];
      if (Lane() % 4 != 0) continue;
      scratch_.log2_columns[row] = __log2f(key_scale) - log2_decay;
      scales.recall[row] = ptx::Exp2(log2_decay) * key_scale;
      scales.read[row] = ptx::Exp2(log2_decay) * rows.query_scales[own];
      scales.write[row] = ptx::Exp2(log2_whole - log2_decay) * key_scale;
    }
    if (threadIdx.x % kGroup == 0) scales.decay = ptx::Exp2(log2_whole);
  }

  // Stores `updates_to_outputs`, and the negated triangle that is to be
  // inverted, but returns its square on the diagonal.
  __device__ SquareSums Decay(const Gates& gates, const RowTerms& rows,
                              Products& likeness, Products& scores) {
    const float weights[] = {-gates.strengths[RowOf(0)] * rows.key_scales[0],
                             -gates.strengths[RowOf(1)] * rows.key_scales[1]};
    SquareSums lower;
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      if (square > warp_) break;
      SquareSums outputs;
      ForEachColumn(scratch_.log2_columns, square, [&](int i, float log2) {
#pragma unroll
        for (int own = 0; own < 2; ++own) {
          const float decay = ptx::Exp2(rows.log2_decays[own] + log2);
          lower.At(own, i % 4) = likeness.At(own, i) * decay * weights[own];
          outputs.At(own, i % 4) =
              scores.At(own, i) * decay * rows.query_scales[own];
        }
      });
      if (square == warp_) {
        lower.ForEach([](int row, int column, float& value) {
          if (column >= row) value = 0;
        });
        outputs.ForEach([](int row, int column, float& value) {
          if (column > row) value = 0;
        });
      } else {
        StoreSquare(square, lower.Narrowed());
      }
      StoreFactor(shared_.factors[factors_.stage()].updates_to_outputs, square,
                  outputs);
    }
    return lower;
  }

  // Forward substitution by squares, from the diagonal to the left.
  __device__ void SolveRow(const Gates& gates, const SquareSums& diagonal) {
    SquareSums sums[kSquares];
#pragma unroll
    for (int square = kSquares - 1; square >= 0; --square) {
      if (square > warp_) continue;
      SquareSums inverse;
      if (square == warp_) {
        inverse = diagonal;
      } else {
        inverse.AddDotProducts(sums[square].Narrowed(),
                               LoadTransposed(square, square));
      }
      const Square factor = inverse.Narrowed();
#pragma unroll
      for (int left = square - 1; left >= 0; --left)
        sums[left].AddDotProducts(factor, LoadTransposed(square, left));
      ForEachColumn(gates.strengths, square, [&](int i, float strength) {
        inverse.At(0, i % 4) *= strength;
        inverse.At(1, i % 4) *= strength;
      });
      StoreFactor(shared_.factors[factors_.stage()].errors_to_updates, square,
                  inverse);
    }
  }

  __device__ uint32_t AddressOfSquare(int row, int column) const {
    return ptx::SharedAddress(
        &scratch_.squares[row * (row + 1) / 2 + column][Lane()]);
  }

  __device__ void StoreSquare(int column, const Square& square) const {
    ptx::StoreMatrices(square.quarters, AddressOfSquare(warp_, column));
  }

  __device__ Square LoadTransposed(int row, int column) const {
    uint32_t x[4];
    ptx::LoadTransposedMatrices(x, AddressOfSquare(row, column));
    return {{x[0], x[2], x[1], x[3]}};
  }

  __device__ void StoreFactor(const Strips<T, kTokens, kTokens>& factor,
                              int square, const SquareSums& sums) const {
    ptx::StoreMatrices(sums.Narrowed<T>().quarters,
                       factor.AddressOf(16 * warp_ + Lane() % 16,
                                        16 * square + Lane() / 16 * 8));
  }

  const cuda::DeltaRule& task_;
  Shared<T, kKeySize>& shared_;
  SolverScratch& scratch_;
  const int index_;
  const int warp_;
  RingCursor<kInputStages> inputs_;
  RingCursor<kFactorStages> factors_;
};

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SOLVER_CUH_
