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

// Where a block's shared memory holds each warp's codes, each split's tokens,
// and each split's squares.
struct StreamMemory {
  __device__ int CodesOf(int warp) const { return warp * code_bytes; }
  __device__ int TokensOf(int split) const { return tokens + split * token_bytes; }

  int slots;
  int code_bytes;   // Of a ring.
  int token_bytes;  // The same.
  int tokens;
  int squares;
  int bytes;
};

template <typename D, typename Epilogue, int kTokenGroups, bool kNorms>
class StreamWarp {
 public:
  using Input = typename D::Input;
  using OwnTask = Task<Packed<Input>, Epilogue>;

  static StreamMemory MemoryFor(const StreamPlan& plan, int tokens) {
    const int warps = plan.teams * plan.splits;
    const int code_bytes = sizeof(typename Codes::Slot);
    const int token_bytes = Tokens::SlotBytesFor(tokens);
    const int lap = warps * code_bytes + plan.splits * token_bytes;
    const int slots = Min<int>((plan.most_bytes - sizeof(Squares)) / lap, plan.slots);
    return {slots, slots * code_bytes, slots * token_bytes, slots * warps * code_bytes,
            slots * lap, static_cast<int>(slots * lap + sizeof(Squares))};
  }

  __device__ StreamWarp(const OwnTask& task, const StreamPlan& plan,
                        const StreamMemory& memory, TileCorner tile, char* shared)
      : task_(task),
        plan_(plan),
        memory_(memory),
        team_(__shfl_sync(~0U, threadIdx.y, 0)),
        split_(__shfl_sync(~0U, threadIdx.z, 0)),
        first_token_(tile.first_token),
        first_output_(tile.first_output + team_ * Width()),
        shared_(shared),
        codes_(task.weight, {RowOf(0) / kTileHeight, RowOf(kTileHeight) / kTileHeight},
              task.depth, ptx::CachePolicy(task.tokens <= kTokens),
              &SumsOf(split_)),
        tokens_(task, first_token_, team_, plan.teams,
                ptx::SharedAddress(shared + memory.TokensOf(split_))) {}

  __device__ void Run() {
    const int step = plan_.splits * Codes::kSliceDepth;
    const int lap = memory_.slots * step;
    int depth = split_ * Codes::kSliceDepth;
    const int early = task_.is_weight_settled ? Min(memory_.slots, plan_.early) : 0;
#pragma unroll 1
    for (int slot = 0; slot < early; ++slot)
      codes_.Fill(depth + slot * step < task_.depth, slot, depth + slot * step);
    cuda::AwaitEarlierGrids();
    const int allowed = task_.depth - plan_.lead * step;
    if (depth >= allowed) cuda::AllowNextGrid();
#pragma unroll 1
    for (int slot = 0; slot < memory_.slots; ++slot)
      Fill(slot, depth + slot * step, slot >= early);
    const Terms terms = FetchTerms();
    const float factor = task_.weight.FactorOf(RowOf(Lane()));
#pragma unroll 1
    for (int slot = 0; depth < task_.depth; depth += step) {
      if (depth >= allowed) cuda::AllowNextGrid();
      AwaitSlice();
      Slice slice = Read(slot);
      SyncSplit();
      Fill(slot, depth + lap, true);
      slot = slot + 1 < memory_.slots ? slot + 1 : 0;
      if constexpr (kNorms) Weigh(slice);
      AddSlice(slice);
    }
    ShareSums(factor);
    Finish(terms);
  }

 private:
  using Codes = CodeRing<D>;
  using Tokens = TokenRing<Codes, kTokenGroups, kNorms>;

  static constexpr int kTokens = kTokenGroups * kGroupSize;
  // At the end, a lane takes a run of outputs, and a warp a batch of tokens.
  static constexpr int kRun = 4;
  static constexpr int kRuns = kWarpRows / kRun;
  static constexpr int kBatch = 32 / kRuns;

  using Squares = float[kWarps][kGroupSize];  // Of each split's tokens.
  static_assert(!kNorms || kTokenGroups == 1);
  using Sums = float[kTokenGroups][2][4];
  using TokenTerms = typename Epilogue::template TokenTerms<kRun>;

  // They replace a warp's codes. The padding spreads them over the banks.
  using SharedSums = float4[kTokenGroups * kGroupSize][kRuns + 1];
  static_assert(sizeof(SharedSums) <= sizeof(typename Codes::Slot));

  struct Slice {
    typename Codes::Part weights;
    Chunk inputs[Codes::kLaneBlocks][2][kTokenGroups];
    Chunk norm_weights[Codes::kLaneBlocks][2];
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

  __device__ void AwaitSlice() const {
    if (memory_.slots <= 1) ptx::WaitForCopies<0>();
    if (memory_.slots <= 2) ptx::WaitForCopies<1>();
    if (memory_.slots <= 3) ptx::WaitForCopies<2>();
    ptx::WaitForCopies<3>();
    SyncSplit();
  }

  __device__ void Fill(int slot, int depth, bool needs_codes) const {
    tokens_.Fill(depth < task_.depth, slot, depth);
    codes_.Fill(depth < task_.depth && needs_codes, slot, depth);
    ptx::CommitCopies();
  }

  __device__ Slice Read(int slot) const {
    Slice slice{codes_.Read(slot)};
#pragma unroll
    for (int i = 0; i < 2 * Codes::kLaneBlocks; ++i) {
#pragma unroll
      for (int j = 0; j < kTokenGroups; ++j)
        slice.inputs[i / 2][i % 2][j] = tokens_.Read(slot, j, i / 2, i % 2);
      if (kNorms)
        slice.norm_weights[i / 2][i % 2] = tokens_.ReadNorm(slot, i / 2, i % 2);
    }
    return slice;
  }

  // The squares are on the diagonal of the tokens' product with themselves.
  __device__ void Weigh(Slice& slice) {
#pragma unroll
    for (int i = 0; i < 2 * Codes::kLaneBlocks; ++i) {
    Chunk& x = slice.inputs[i / 2][i % 2][0];
    ptx::MultiplyAdd<Input>(squares_[0], {x.x, x.y, x.z, x.w}, x.x, x.z);
    ptx::MultiplyAdd<Input>(squares_[1], {x.x, x.y, x.z, x.w}, x.y, x.w);
    x = Weighed<Input>(slice.norm_weights[i / 2][i % 2], x);
}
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

  // Of the team's warps.
  __device__ SharedSums& SumsOf(int split) const {
    return *reinterpret_cast<SharedSums*>(
        shared_ + memory_.CodesOf(team_ * plan_.splits + split));
  }

  __device__ Squares& SharedSquares() const {
    return *reinterpret_cast<Squares*>(shared_ + memory_.squares);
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
      float4* const row = SumsOf(split_)[i / 2 * kGroupSize + token];
      row[Lane() / 4] = {sums[0][i % 2] * factors[0], sums[0][i % 2 + 2] * factors[1],
                         sums[1][i % 2] * factors[2], sums[1][i % 2 + 2] * factors[3]};
    }
    const int token = Lane() / 4;
    if (kNorms && team_ == 0 && Lane() % 4 == token / 2) {
      SharedSquares()[split_][token] = token % 2 == 0
                                           ? squares_[0][0] + squares_[1][2]
                                           : squares_[0][1] + squares_[1][3];
    }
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
        const float4* const row = SumsOf(i)[token];
        const float4 part = i < plan_.splits ? row[Lane() % kRuns] : float4{};
        sums[0] += part.x;
        sums[1] += part.y;
        sums[2] += part.z;
        sums[3] += part.w;
        if (kNorms) squares += i < plan_.splits ? SharedSquares()[i][token] : 0;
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
  const StreamMemory& memory_;
  // Neighbouring warps, which have different schedulers, keep in step.
  const int team_;
  const int split_;
  const int first_token_;
  const int first_output_;  // Of the team.
  char* const shared_;
  const Codes codes_;
  const Tokens tokens_;
  Sums sums_ = {};
  float squares_[2][4] = {};
};

template <typename Warp>
__global__ void __launch_bounds__(kThreads, 2)
    StreamKernel(const __grid_constant__ DenseScheduler scheduler,
                 const __grid_constant__ typename Warp::OwnTask task,
                 const __grid_constant__ StreamPlan plan,
                 const __grid_constant__ StreamMemory memory) {
  extern __shared__ __align__(128) char rings[];
  Warp(task, plan, memory, scheduler.At(blockIdx.x), ptx::PinnedShared(rings)).Run();
}

// A norm takes at most one group of tokens.
template <typename D, bool kNorms, typename Epilogue>
void LaunchStream(const Context& context, const Factors& factors,
                  const PackedTiles& tiles, const StreamPlan& plan,
                  const Epilogue& epilogue, const Tensor& out) {
  const Task task(context, factors, Packed<typename D::Input>{tiles}, epilogue);
  const DenseScheduler scheduler(task.tokens, task.outputs, 2 * kGroupSize,
                                 plan.teams * kWarpRows / (factors.gated ? 2 : 1));
  const auto launch = [&](auto token_groups) {
    using Warp = StreamWarp<D, Epilogue, token_groups, kNorms>;
    const StreamMemory memory = Warp::MemoryFor(plan, task.tokens);
    cuda::Launch<StreamKernel<Warp>>(
        context,
        {scheduler.count(), dim3(32, plan.teams, plan.splits),
         Max<size_t>(plan.shared_bytes, memory.bytes), {&out}},
        scheduler, task, plan, memory);
  };
  if (task.tokens <= kGroupSize) return launch(std::integral_constant<int, 1>());
  if constexpr (!kNorms) launch(std::integral_constant<int, 2>());
}

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_
