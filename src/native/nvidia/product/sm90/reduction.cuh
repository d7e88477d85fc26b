// The end of a split-K tile. Each block of the cluster leaves its sums in
// shared memory, and then adds up and finishes some of the tokens, in a fixed
// order. Only two warps share a scheduler, so it is bound by the latency of
// instructions: its loop has few branches, and many loads in flight.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_REDUCTION_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_REDUCTION_CUH_

#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/product/sm90/pipeline.cuh"

namespace infini::ops::nvidia::sm90 {

// A block's part in its cluster's tile.
struct Share {
  TileCorner tile;
  int width;   // The block's outputs.
  int tokens;  // Of the tile.
  int split;
};

// A team of lanes takes a batch of tokens, and each lane a run of outputs.
template <typename Sum, typename Epilogue, int kTokens>
class Reduction {
 public:
  static constexpr int kRun = 4;
  static constexpr int kMostLoads = 8;  // In flight, for a thread.
  using Run = cuda::Pack<Sum, kRun>;

  struct Shared {
    // A batch may reach past the last token. The padding spreads the stores
    // over the banks.
    Run sums[kTokens + kMostLoads][kMostRows / kRun + 1];
    float squares[kTokens];
    float norm_factors[kTokens + kMostLoads];
  };

  // Starts on the loads of the outputs' terms.
  __device__ Reduction(const Epilogue& epilogue, const SplitPlan& plan,
                       const Share& share, int outputs, Shared& shared)
      : epilogue_(epilogue), plan_(plan), share_(share), shared_(shared) {
    const int team_bits = share.width > 64 ? 5 : share.width > 32 ? 4 : 3;
    teams_ = kConsumers >> team_bits;
    team_ = threadIdx.x >> team_bits;
    run_ = threadIdx.x - (team_ << team_bits);
    const int each = CeilDiv(share.tokens, plan.splits);
    begin_ = share.split * each;
    end_ = Min(share.tokens, begin_ + each);
    has_outputs_ = run_ * kRun < share.width && output() < outputs;
    if (has_outputs_)
      output_terms_ = epilogue.template FetchForOutputs<kRun>(output());
  }

  // A warpgroup's fragments.
  __device__ void Leave(const Sum (&sums)[kTokens / 8][4]) {
#pragma unroll
    for (int i = 0; i < kTokens / 2; ++i)
      PlaceOf(threadIdx.x / 32, i) = sums[i / 4][i % 4];
  }

  // The same where a lane's two rows are neighbours, and have factors.
  __device__ void Leave(const Sum (&sums)[kTokens / 8][4], float2 factors) {
#pragma unroll
    for (int i = 0; i < kTokens / 4; ++i) {
      const int token = i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2;
      reinterpret_cast<float2*>(shared_.sums[token])[threadIdx.x / 4] = {
          sums[i / 2][i % 2] * factors.x, sums[i / 2][i % 2 + 2] * factors.y};
    }
  }

  // The second warpgroup's fragments of the rows that the first has left.
  __device__ void AddToFirstRows(const Sum (&sums)[kTokens / 8][4]) {
#pragma unroll
    for (int i = 0; i < kTokens / 2; ++i)
      PlaceOf(threadIdx.x / 32 % 4, i) += sums[i / 4][i % 4];
  }

  // For all the consumers, once they have left their sums and squares.
  __device__ void Finish(bool norms, int depth, float eps) {
    norms_ = norms;
    if (plan_.splits > 1) ptx::ArriveInCluster();
    if (norms) FindNormFactors(depth, eps);
    epilogue_.gated() ? FinishSides<2>() : FinishSides<1>();
  }

 private:
  using TokenTerms = typename Epilogue::template TokenTerms<kRun>;

  __device__ int output() const {
    return share_.tile.first_output + run_ * kRun;
  }

  // Of this lane's `i`th sum in a warp's fragments.
  __device__ Sum& PlaceOf(int warp, int i) {
    const int row = warp * 16 + threadIdx.x % 32 / 4;
    const int token = i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
    return reinterpret_cast<Sum*>(shared_.sums[token])[row + i % 4 / 2 * 8];
  }

  static __device__ void SyncConsumers() {
    ptx::SyncThreads<kConsumers>(kConsumerBarrier);
  }

  __device__ void FindNormFactors(int depth, float eps) {
    plan_.splits > 1 ? ptx::WaitForCluster() : SyncConsumers();
    const int token = begin_ + threadIdx.x;
    if (token >= end_) return;
    const float& own = shared_.squares[token];
    float squares = plan_.splits > 1 ? 0 : own;
    if (plan_.splits > 1) {
#pragma unroll
      for (int split = 0; split < kMostSplits; ++split)
        squares += split < plan_.splits ? ptx::TwinIn(split, own) : 0;
    }
    shared_.norm_factors[token] = NormFactor(squares, depth, eps);
  }

  // With a gate, an output has two sides.
  template <int kSides>
  __device__ void FinishSides() {
    if (plan_.splits == 1) return FinishParts<kSides, 1>();
    if (plan_.splits == 2) return FinishParts<kSides, 2>();
    if (plan_.splits <= 4) return FinishParts<kSides, 4>();
    FinishParts<kSides, kMostSplits>();
  }

  // There are more than `kParts / 2` splits.
  template <int kSides, int kParts>
  __device__ void FinishParts() {
    constexpr int kBatch =
        Clamp(kMostLoads / (kSides * kParts), 1,
              CeilDiv(kTokens, (kParts / 2 + 1) * kSides * kConsumerWarps));
    const int end = has_outputs_ ? end_ : 0;
    int first = begin_ + team_ * kBatch;
    TokenTerms next_terms[kBatch] = {};
    const auto fetch_terms = [&](int token) {
      if (!epilogue_.has_token_terms()) return;
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (token + i >= end) break;
        next_terms[i] = epilogue_.template FetchForToken<kRun>(
            share_.tile.first_token + token + i, output());
      }
    };
    fetch_terms(first);
    kParts > 1 && !norms_ ? ptx::WaitForCluster() : SyncConsumers();
#pragma unroll 1
    for (; first < end; first += teams_ * kBatch) {
      float sums[kBatch][2][kRun] = {};
      AddUp<kSides, kParts>(first, sums);
      TokenTerms terms[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) terms[i] = next_terms[i];
      fetch_terms(first + teams_ * kBatch);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (first + i >= end) break;
        epilogue_.template Store<kRun>(share_.tile.first_token + first + i,
                                       output(), sums[i][0], sums[i][1],
                                       terms[i], output_terms_);
      }
    }
  }

  template <int kSides, int kParts, int kBatch>
  __device__ void AddUp(int first, float (&sums)[kBatch][2][kRun]) const {
    constexpr int kLine = sizeof(shared_.sums[0]) / sizeof(Run);
    const Run& own = shared_.sums[first][run_];
    Run parts[kParts][kBatch * kSides] = {};
#pragma unroll
    for (int split = 0; split < kParts; ++split) {
      const Run* const runs = kParts == 1 ? &own : &ptx::TwinIn(split, own);
      if (split > kParts / 2 && split >= plan_.splits) continue;
#pragma unroll
      for (int i = 0; i < kBatch * kSides; ++i)
        parts[split][i] =
            runs[i / kSides * kLine + i % kSides * (share_.width / kRun)];
    }
    float factors[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      factors[i] = norms_ ? shared_.norm_factors[first + i] : 1;
#pragma unroll
    for (int i = 0; i < kBatch * kSides * kRun; ++i) {
      Sum total = parts[0][i / kRun].items[i % kRun];
#pragma unroll
      for (int split = 1; split < kParts; ++split)
        total += parts[split][i / kRun].items[i % kRun];
      const int token = i / kRun / kSides;
      sums[token][i / kRun % kSides][i % kRun] =
          static_cast<float>(total) * factors[token];
    }
  }

  // A copy, so that the compiler follows its flags past the barriers.
  const Epilogue epilogue_;
  const SplitPlan& plan_;
  const Share& share_;
  Shared& shared_;
  int teams_;
  int team_;
  int run_;
  int begin_;  // Of the block's tokens in the tile.
  int end_;
  bool has_outputs_;
  bool norms_;
  typename Epilogue::template OutputTerms<kRun> output_terms_{};
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_REDUCTION_CUH_
