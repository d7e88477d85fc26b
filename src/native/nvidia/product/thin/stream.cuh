// The thin skeleton for a packed weight, whose decoding leaves no registers for
// loads in flight. A team of warps takes 32 rows and splits K. Each warp streams
// its codes through a ring of its own, whose first lap loads while the kernel
// before this one still runs. The order of each sum depends on the weight's
// shape alone. Bound by memory, and with more tokens by instructions.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/thin/code_ring.cuh"
#include "native/nvidia/product/thin/task.h"
#include "native/nvidia/product/thin/token_ring.cuh"
#include "native/nvidia/ptx/barrier.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::thin {

template <typename T>
struct Packed : PackedTiles {
  using Input = T;
};

// A block's shared memory: each warp's codes, each split's tokens, and each
// split's squares.
template <typename D, int kTokens, bool kNorms>
struct StreamMemory {
  using Codes = CodeRing<D>;
  using Tokens = TokenRing<typename D::Input, kTokens, Codes::kSliceDepth, kNorms>;
  using CodeSlot = typename Codes::Slot;
  using TokenSlot = typename Tokens::Slot;

  static constexpr int kSlots = kRingBytes / (sizeof(CodeSlot) + sizeof(TokenSlot));
  static_assert(kSlots > 0);

  static size_t BytesFor(const StreamPlan& plan) {
    return plan.splits * (kSlots * (plan.teams * sizeof(CodeSlot) + sizeof(TokenSlot)) +
                          kGroupSize * sizeof(float));
  }

  __device__ CodeSlot* codes(int warp) const {
    return reinterpret_cast<CodeSlot*>(start) + warp * kSlots;
  }

  __device__ TokenSlot* tokens(int split) const {
    return reinterpret_cast<TokenSlot*>(codes(plan.teams * plan.splits)) + split * kSlots;
  }

  __device__ float* squares(int split) const {
    return reinterpret_cast<float*>(tokens(plan.splits)) + split * kGroupSize;
  }

  char* start;
  const StreamPlan& plan;
};

template <typename D, typename Epilogue, int kTokens, bool kNorms>
class StreamWarp {
 public:
  using Input = typename D::Input;
  using OwnTask = Task<Packed<Input>, Epilogue>;

  __device__ StreamWarp(const OwnTask& task, const StreamPlan& plan,
                        TileCorner tile, char* shared)
      : task_(task),
        plan_(plan),
        team_(__shfl_sync(~0U, threadIdx.z, 0)),
        split_(__shfl_sync(~0U, threadIdx.y, 0)),
        warp_(team_ * plan.splits + split_),
        first_token_(tile.first_token),
        first_output_(tile.first_output + team_ * Width()),
        shared_{shared, plan},
        codes_(task.weight, {RowOf(0) / kTileHeight, RowOf(kTileHeight) / kTileHeight},
              task.depth, ptx::CachePolicy(task.tokens <= kTokens),
              shared_.codes(warp_)),
        tokens_(task, first_token_, team_, plan.teams, shared_.tokens(split_)) {}

  __device__ void Run() {
    const int step = plan_.splits * Codes::kSliceDepth;
    int depth = split_ * Codes::kSliceDepth;
    const int early = task_.is_weight_settled ? Min(kSlots, plan_.early) : 0;
#pragma unroll 1
    for (int slot = 0; slot < early && depth + slot * step < task_.depth; ++slot)
      codes_.Fill(slot, depth + slot * step);
    cuda::AwaitEarlierGrids();
    if (plan_.mode && depth + plan_.lead * step >= task_.depth) cuda::AllowNextGrid();
#pragma unroll 1
    for (int slot = 0; slot < kSlots; ++slot)
      Fill(slot, depth + slot * step, slot >= early);
    const Terms terms = FetchTerms();
    const float factor = task_.weight.FactorOf(RowOf(Lane()));
#pragma unroll 1
    for (int slot = 0; depth < task_.depth; depth += step) {
      if (depth + plan_.lead * step >= task_.depth) cuda::AllowNextGrid();
      ptx::WaitForCopies<kSlots - 1>();
      SyncSplit();
      const Slice slice = Read(slot);
      SyncSplit();
      Fill(slot, depth + kSlots * step, true);
      slot = slot + 1 < kSlots ? slot + 1 : 0;
      AddSlice(slice);
    }
    ShareSums(factor);
    Finish(terms);
  }

 private:
  using Memory = StreamMemory<D, kTokens, kNorms>;
  using Codes = typename Memory::Codes;

  static constexpr int kSlots = Memory::kSlots;
  static constexpr int kTokenGroups = CeilDiv(kTokens, kGroupSize);
  // At the end, a lane takes a run of outputs, and a warp a batch of tokens.
  static constexpr int kRun = 4;
  static constexpr int kRuns = kWarpRows / kRun;
  static constexpr int kBatch = 32 / kRuns;

  using Sums = float[kTokenGroups][2][4];
  using TokenTerms = typename Epilogue::template TokenTerms<kRun>;

  // They replace a warp's codes. The padding spreads them over the banks.
  using SharedSums = float4[kTokenGroups * kGroupSize][kRuns + 1];
  static_assert(sizeof(SharedSums) <= kSlots * sizeof(typename Codes::Slot));

  struct Slice {
    typename Codes::Part weights;
    Chunk inputs[Codes::kLaneBlocks][2][kTokenGroups];
  };

  struct Terms {
    typename Epilogue::template OutputTerms<kRun> outputs;
    TokenTerms first_token;
  };

  static __device__ int Lane() { return threadIdx.x; }

  // A team's outputs.
  __device__ int Width() const {
    return task_.epilogue.gated() ? kTileHeight : kWarpRows;
  }

  // With a gate, the second tile holds the first one's partners.
  __device__ int RowOf(int own) const {
    const bool is_partner = own >= Width();
    return Min(first_output_ + own - (is_partner ? kTileHeight : 0),
               task_.outputs - 1) +
           (is_partner ? task_.outputs : 0);
  }

  static __device__ int RunStart() { return Lane() % kRuns * kRun; }

  __device__ int TokenCount() const {
    return Min(task_.tokens - first_token_, kTokens);
  }

  __device__ bool HasOutputs() const {
    return RunStart() < Min(Width(), task_.outputs - first_output_);
  }

  __device__ TokenTerms TermsOf(int token) const {
    if (!HasOutputs() || token >= TokenCount()) return {};
    return task_.epilogue.template FetchForToken<kRun>(
        first_token_ + token, first_output_ + RunStart());
  }

  __device__ Terms FetchTerms() const {
    Terms terms{};
    if (HasOutputs())
      terms.outputs = task_.epilogue.template FetchForOutputs<kRun>(
          first_output_ + RunStart());
    terms.first_token = TermsOf(split_ * kBatch + Lane() / kRuns);
    return terms;
  }

  // Among the warps that share a ring of tokens.
  __device__ void SyncSplit() const {
    ptx::SyncThreads(1 + split_, 32 * plan_.teams);
  }

  __device__ void Fill(int slot, int depth, bool needs_codes) const {
    if (depth < task_.depth) {
      tokens_.Fill(slot, depth);
      if (needs_codes) codes_.Fill(slot, depth);
    }
    ptx::CommitCopies();
  }

  __device__ Slice Read(int slot) {
    Slice slice{codes_.Read(slot)};
#pragma unroll
    for (int i = 0; i < 2 * Codes::kLaneBlocks; ++i) {
#pragma unroll
      for (int j = 0; j < kTokenGroups; ++j)
        slice.inputs[i / 2][i % 2][j] = tokens_.Read(slot, j, i / 2, i % 2);
    }
    if constexpr (kNorms) tokens_.AddOwnSquares(slot);
    return slice;
  }

  // Two pairs of rows are mma's left factors, and a group of tokens its right
  // one. A product's terms may come in any order, so a lane gives it a quad.
  static __device__ void AddBlock(const uint4 (&words)[Codes::kBlockWords],
                           const typename D::Terms (&terms)[2], const Chunk (&inputs)[2][kTokenGroups],
                           Sums& sums) {
#pragma unroll
    for (int step = 0; step < 8; ++step) {
      const int quad = step / 2;
      const int pair = step % 2;
      uint32_t weights[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const uint32_t codes = UnpackQuad(D::kBits, quad, [&](int word) {
          const uint4& rows = words[word];
          return pair == 0 ? (i % 2 == 0 ? rows.x : rows.y)
                           : (i % 2 == 0 ? rows.z : rows.w);
        });
        weights[i] = D::Decode(codes, i / 2, terms[pair], i % 2);
      }
#pragma unroll
      for (int j = 0; j < kTokenGroups; ++j) {
        const Chunk& x = inputs[quad / 2][j];
        ptx::MultiplyAdd<Input>(sums[j][pair], weights, quad % 2 == 0 ? x.x : x.z,
                                quad % 2 == 0 ? x.y : x.w);
      }
    }
  }

  __device__ void AddSlice(const Slice& slice) {
    Sums unscaled = {};
    typename D::Terms terms[2];
#pragma unroll
    for (int block = 0; block < Codes::kLaneBlocks; ++block) {
      if (block < Codes::kSpans) {
#pragma unroll
        for (int pair = 0; pair < 2; ++pair)
          terms[pair] = D::Convert(task_.weight, slice.weights.terms[block][pair]);
      }
      AddBlock(slice.weights.words[block], terms, slice.inputs[block],
               D::kScalesSums ? unscaled : sums_);
    }
    if constexpr (D::kScalesSums) {
#pragma unroll
      for (int i = 0; i < 8 * kTokenGroups; ++i) {
        const float2 factors = terms[i / 4 % 2].factors;
        sums_[i / 8][i / 4 % 2][i % 4] +=
            unscaled[i / 8][i / 4 % 2][i % 4] * (i % 4 < 2 ? factors.x : factors.y);
      }
    }
  }

  __device__ SharedSums& SumsOf(int warp) const {
    return *reinterpret_cast<SharedSums*>(shared_.codes(warp));
  }

  __device__ void ShareSums(float factor) const {
    float factors[kRun];
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      factors[i] = __shfl_sync(~0U, factor, Lane() / 4 * kRun + i);
#pragma unroll
    for (int i = 0; i < 2 * kTokenGroups; ++i) {
      const auto& sums = sums_[i / 2];
      const int token = Lane() % 4 * 2 + i % 2;
      float4* const row = SumsOf(warp_)[i / 2 * kGroupSize + token];
      row[Lane() / 4] = {sums[0][i % 2] * factors[0], sums[0][i % 2 + 2] * factors[1],
                         sums[1][i % 2] * factors[2], sums[1][i % 2 + 2] * factors[3]};
    }
    if constexpr (kNorms) tokens_.ShareSquares(shared_.squares(split_));
    __syncthreads();
  }

  // A team's warps take batches of its tokens in turn.
  __device__ void Finish(Terms terms) const {
#pragma unroll 1
    for (int first = split_ * kBatch; first < TokenCount();
         first += plan_.splits * kBatch) {
      const int token = first + Lane() / kRuns;
      const TokenTerms own = terms.first_token;
      terms.first_token = TermsOf(token + plan_.splits * kBatch);
      float sums[kRun] = {};
      float squares = 0;
#pragma unroll
      for (int i = 0; i < kWarps; ++i) {
        const float4* const row = SumsOf(warp_ - split_ + i)[token];
        const float4 part = i < plan_.splits ? row[Lane() % kRuns] : float4{};
        sums[0] += part.x;
        sums[1] += part.y;
        sums[2] += part.z;
        sums[3] += part.w;
        if (kNorms) squares += i < plan_.splits ? shared_.squares(i)[token] : 0;
      }
      float partners[kRun];
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        if (kNorms) sums[i] *= NormFactor(squares, task_.depth, task_.eps);
        partners[i] = __shfl_down_sync(~0U, sums[i], kRuns / 2);
      }
      if (HasOutputs() && token < TokenCount()) {
        task_.epilogue.template Store<kRun>(first_token_ + token,
                                            first_output_ + RunStart(), sums,
                                            partners, own, terms.outputs);
      }
    }
  }

  const OwnTask& task_;
  const StreamPlan& plan_;
  const int team_;
  const int split_;
  const int warp_;
  const int first_token_;
  const int first_output_;  // Of the team.
  const Memory shared_;
  const Codes codes_;
  typename Memory::Tokens tokens_;
  Sums sums_ = {};
};

template <typename D, typename Epilogue, int kTokens, bool kNorms>
__global__ void __launch_bounds__(kThreads, 2) StreamKernel(
    const __grid_constant__ DenseScheduler scheduler,
    const __grid_constant__ Task<Packed<typename D::Input>, Epilogue> task,
    const __grid_constant__ StreamPlan plan) {
  extern __shared__ __align__(128) char rings[];
  StreamWarp<D, Epilogue, kTokens, kNorms>(task, plan, scheduler.At(blockIdx.x),
                                           ptx::PinnedShared(rings))
      .Run();
}

template <typename D, bool kNorms, typename Epilogue>
void LaunchStream(const Context& context, const Factors& factors,
                  const PackedTiles& tiles, const StreamPlan& plan,
                  const Epilogue& epilogue, const Tensor& out) {
  const Task task(context, factors, Packed<typename D::Input>{tiles}, epilogue);
  const DenseScheduler scheduler(task.tokens, task.outputs, 2 * kGroupSize,
                                 plan.teams * kWarpRows / (factors.gated ? 2 : 1));
  const auto launch = [&](auto tokens) {
    cuda::Launch<StreamKernel<D, Epilogue, tokens, kNorms>>(
        context,
        {scheduler.count(), dim3(32, plan.splits, plan.teams),
         Max<size_t>(plan.shared_bytes, StreamMemory<D, tokens, kNorms>::BytesFor(plan)), {&out}},
        scheduler, task, plan);
  };
  if constexpr (D::kScalesSums) {
    if (task.tokens <= 2 && plan.mode != 2) return launch(std::integral_constant<int, 2>());
  }
  if (task.tokens <= kGroupSize) return launch(std::integral_constant<int, 8>());
  if constexpr (!kNorms) launch(std::integral_constant<int, 16>());
}

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_
