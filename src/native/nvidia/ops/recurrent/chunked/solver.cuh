// The warpgroups that work out a chunk's `Factors` and `Scales`. With D the
// decays between its tokens, and q and k normalized:
//   errors_to_updates = (I + beta * (k k^T * D, below the diagonal))^-1 * beta
//   updates_to_outputs = q k^T * D, from the diagonal down
// Each warp has 16 rows.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SOLVER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SOLVER_CUH_

#include "native/cuda/device/reduce.cuh"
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
    const Gates& gates = shared_.gates[inputs_.stage()];
    Products likeness;
    Products scores;
    RowTerms rows;
    Multiply(likeness, scores, rows);
    ptx::Barrier& full = factors_.AwaitEmpty();
    StoreScales(gates, rows);
    Sync();
    Decay(gates, rows, likeness, scores);
    __syncwarp();
    const Square diagonal =
        InverseOfIdentityMinus(LoadTransposed(warp_, warp_));
    StoreSquare(warp_, diagonal);
    Sync();
    SolveRow(gates, diagonal);
    ptx::PublishSharedStores();
    full.Arrive();
  }

  __device__ void Multiply(Products& likeness, Products& scores,
                           RowTerms& rows) const {
    const auto& inputs = shared_.inputs[inputs_.stage()];
    HeldRows<kKeySize> queries;
    queries.Load(inputs.queries, 0);
    StartDotProducts<T>(queries.factors, inputs.keys, false, scores);
    StartDotProducts<T, kKeySize>(inputs.keys, inputs.keys, likeness);
    float query_squares[2] = {};
    if (task_.normalizes) {
#pragma unroll
      for (const auto& quarters : queries.factors) {
        const auto part = BitCast<cuda::HeldPack<T, 8>>(quarters);
#pragma unroll
        for (int i = 0; i < 8; ++i)
          query_squares[i / 2 % 2] += part[i] * part[i];
      }
    }
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      rows.query_scales[own] =
          task_.query_scale * InverseNorm(query_squares[own]);
      rows.log2_decays[own] =
          shared_.gates[inputs_.stage()].log2_decays[RowOf(own)];
    }
    ptx::WaitForProducts<0>();
    Pin(likeness);
    Pin(scores);
#pragma unroll
    for (int own = 0; own < 2; ++own)
      rows.key_scales[own] = InverseNorm(ShareOfDiagonal(likeness, own));
  }

  // From the shares of its square that a row's four lanes have.
  __device__ float InverseNorm(float share) const {
    const float square = cuda::ReduceLanes(share, 4, cuda::Plus());
    return task_.normalizes ? rsqrtf(square + kL2NormEps) : 1;
  }

  __device__ float ShareOfDiagonal(Products& products, int own) const {
    const int column = RowOf(own) - Products::FirstColumn();
    float share = 0;
    products.ForEachIn(own, [&](int i, float value) {
      if (i / 2 % 2 == own && Products::ColumnStep(i) == column) share = value;
    });
    return share;
  }

  // A row's four lanes have the same terms, so the first two take a row each.
  __device__ void StoreScales(const Gates& gates, const RowTerms& rows) {
    Scales& scales = shared_.scales[factors_.stage()];
    const auto mine = [](const float(&terms)[2]) {
      return Lane() % 2 == 0 ? terms[0] : terms[1];
    };
    const float log2_whole = gates.log2_decays[kTokens - 1];
    const float log2_decay = mine(rows.log2_decays);
    const float key_scale = mine(rows.key_scales);
    const int row = RowOf(Lane() % 2);
    if (Lane() % 4 < 2) {
      scratch_.log2_columns[row] = __log2f(key_scale) - log2_decay;
      scales.recall[row] = ptx::Exp2(log2_decay) * key_scale;
      scales.read[row] = ptx::Exp2(log2_decay) * mine(rows.query_scales);
      scales.write[row] = ptx::Exp2(log2_whole - log2_decay) * key_scale;
      if (row == kTokens - 1) scales.decay = ptx::Exp2(log2_whole);
    }
  }

  // Stores `updates_to_outputs`, and the negated triangle that is to be
  // inverted. Skipping the squares of zeros would cost more in branches.
  __device__ void Decay(const Gates& gates, const RowTerms& rows,
                        Products& likeness, Products& scores) {
    const float weights[] = {-gates.strengths[RowOf(0)] * rows.key_scales[0],
                             -gates.strengths[RowOf(1)] * rows.key_scales[1]};
    cuda::Pack<float, 4> log2_columns[kSquares];
#pragma unroll
    for (int square = 0; square < kSquares; ++square)
      log2_columns[square] = scratch_.log2_columns.OwnIn(square);
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      SquareSums lower;
      SquareSums outputs;
#pragma unroll
      for (int own = 0; own < 2; ++own) {
        lower.ForEachIn(own, [&](int i, float& entry) {
          const int column = 4 * square + i;
          const bool is_seen = Products::ColumnStep(column) <=
                               RowOf(own) - Products::FirstColumn();
          const float decay =
              is_seen
                  ? ptx::Exp2(rows.log2_decays[own] + log2_columns[square][i])
                  : 0;
          entry = likeness.At(own, column) * decay * weights[own];
          outputs.At(own, i) =
              scores.At(own, column) * decay * rows.query_scales[own];
        });
      }
      if (square <= warp_) StoreSquare(square, lower.Narrowed());
      StoreFactor(shared_.factors[factors_.stage()].updates_to_outputs, square,
                  outputs);
    }
  }

  // Substitution by squares, from the diagonal to the left.
  __device__ void SolveRow(const Gates& gates, const Square& diagonal) {
    SquareSums sums[kSquares];
    SquareSums inverse[kSquares];
#pragma unroll
    for (int square = kSquares - 1; square >= 0; --square) {
      if (square > warp_) continue;
      if (square == warp_) {
        const auto halves = BitCast<cuda::HeldPack<Float16, 8>>(diagonal);
#pragma unroll
        for (int i = 0; i < 8; ++i)
          inverse[square].tiles[0][i / 4][i % 4] = halves[i];
      } else {
        inverse[square].AddProduct(sums[square].Narrowed(),
                                   LoadTransposed(square, square));
      }
      const Square factor = inverse[square].Narrowed();
#pragma unroll
      for (int left = square - 1; left >= 0; --left)
        sums[left].AddProduct(factor, LoadTransposed(square, left));
    }
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      gates.strengths.ForEachIn(square, [&](int i, float strength) {
        inverse[square].At(0, i % 4) *= strength;
        inverse[square].At(1, i % 4) *= strength;
      });
    }
#pragma unroll
    for (int square = 0; square < kSquares; ++square)
      StoreFactor(shared_.factors[factors_.stage()].errors_to_updates, square,
                  inverse[square]);
  }

  __device__ uint32_t AddressOfSquare(int row, int column) const {
    return ptx::SharedAddress(
        &scratch_.squares[row * (row + 1) / 2 + column][Lane()]);
  }

  __device__ void StoreSquare(int column, const Square& square) const {
    ptx::StoreMatrices(square.quarters, AddressOfSquare(warp_, column));
  }

  __device__ Square LoadTransposed(int row, int column) const {
    Square square;
    ptx::LoadTransposedMatrices(square.quarters, AddressOfSquare(row, column));
    return square;
  }

  __device__ void StoreFactor(const Strips<T, kTokens, kTokens>& factor,
                              int square, const SquareSums& sums) const {
    // Under the swizzle, one register then serves all the squares.
    const uint32_t first =
        factor.AddressOf(16 * warp_ + Lane() % 16, Lane() / 16 * 8);
    ptx::StoreMatrices(sums.Narrowed<T>().quarters,
                       first ^ square * 16 * sizeof(T));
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
