// The thin skeleton for a packed weight, whose decoding leaves no registers for
// loads in flight. A block takes 32 rows, and its warps split K. Each streams
// its codes through a ring of its own, which starts to fill while the kernel
// before this one still runs. Bound by memory, and with more than 8 tokens by
// instructions.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/product/occupancy.h"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/thin/code_ring.cuh"
#include "native/nvidia/product/thin/task.h"
#include "native/nvidia/product/thin/token_slots.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::thin {

template <typename T>
struct Packed : PackedTiles {
  using Input = T;
};

template <typename T, typename Visitor>
void VisitStreamDecoder(const PackedTiles& tiles, Visitor visitor) {
  using C = CodeType;
  constexpr bool kOnSums = true;
  VisitDecoder<Decoder<T, C::kInt4, 128, T, kOnSums>,
               Decoder<T, C::kInt4, 128, AnyFloats, kOnSums>,
               Decoder<T, C::kInt4, 16, T>, Decoder<T, C::kInt4, 16, AnyFloats>,
               Decoder<T, C::kInt8, 64, AnyFloats, kOnSums>,
               Decoder<T, C::kInt8, 16, AnyFloats>,
               Decoder<T, C::kE4M3, 64, AnyFloats, kOnSums>,
               Decoder<T, C::kE4M3, 16, AnyFloats>,
               Decoder<T, C::kE2M1, 16, uint8_t>,
               Decoder<T, C::kE2M1, 16, Float8E4M3>>(tiles, visitor);
}

// A warp's shared memory: the slots of its codes, then those of its tokens.
struct Rings {
  int slots;
  int bytes;
};

template <typename D, typename Epilogue, int kTokenGroups, bool kNorms>
class StreamWarp {
 public:
  using Input = typename D::Input;
  using OwnTask = Task<Packed<Input>, Epilogue>;

  static Rings RingsFor(const OwnTask& task, const StreamPlan& plan) {
    // Some GPUs give a block only 99 KB.
    const int room = (plan.is_on_hopper ? kUnderHalf : 99 << 10) / kWarps;
    const int token_bytes = Min(task.tokens, kTokens) * Tokens::kRowBytes;
    const int laps = CeilDiv(task.depth, plan.splits * Codes::kSliceDepth);
    const int kept = kNorms ? laps * token_bytes : 0;
    const int slot_bytes =
        sizeof(typename Codes::Slot) + (kNorms ? 0 : token_bytes);
    const int slots = Min((room - kept) / slot_bytes, kMostSlots);
    return {slots, kept + slots * slot_bytes};
  }

  __device__ StreamWarp(const OwnTask& task, const Rings& rings,
                        TileCorner tile, char* shared)
      : task_(task),
        rings_(rings),
        tile_(tile),
        split_(__shfl_sync(~0U, threadIdx.y, 0)),
        shared_(shared),
        codes_(task.weight,
               {RowOf(0) / kTileHeight, RowOf(kTileHeight) / kTileHeight},
               task.depth, ptx::CachePolicy(task.tokens <= kTokens),
               MemoryOf(split_)),
        tokens_(task, tile.first_token, TokenCount(),
                MemoryOf(split_) + rings.slots * sizeof(typename Codes::Slot)) {
  }

  __device__ void Run() {
    const int step = Splits() * Codes::kSliceDepth;
    int depth = split_ * Codes::kSliceDepth;
    const float squares = Start(depth, step);
    const Terms terms = FetchTerms();
    const float factor = task_.weight.FactorOf(RowOf(Lane()));
#pragma unroll 1
    for (int slot = 0, lap = 0; depth < task_.depth; depth += step, ++lap) {
      if (depth + kLead * step >= task_.depth) cuda::AllowNextGrid();
      AwaitSlice();
      const Slice slice = Read(slot, kNorms ? lap : slot);
      __syncwarp();
      Fill(slot, depth + rings_.slots * step, true);
      slot = slot + 1 < rings_.slots ? slot + 1 : 0;
      AddSlice(slice);
    }
    ShareSums(factor, squares);
    Finish(terms);
  }

 private:
  using Codes = CodeRing<D>;
  using Tokens = std::conditional_t<kNorms, NormedTokens<Codes>,
                                    TokenRing<Codes, kTokenGroups>>;

  static constexpr int kTokens = kTokenGroups * kGroupSize;
  static constexpr int kMostSlots = kTokenGroups == 1 ? 3 : 2;
  // More would hold up the tokens, and the last loads of the kernel before.
  static constexpr int kEarlySlots = 2;
  // The next kernel starts so many slices before a warp's last.
  static constexpr int kLead = 4;
  // At the end, a lane takes a run of outputs, and a warp a batch of tokens.
  static constexpr int kRun = 4;
  static constexpr int kRuns = kStreamRows / kRun;
  static constexpr int kBatch = 32 / kRuns;

  using Sums = float[kTokenGroups][2][4];
  using TokenTerms = typename Epilogue::template TokenTerms<kRun>;

  // A token's, which replace a warp's rings. The squares spread them over the
  // banks.
  struct SharedSums {
    float4 runs[kRuns];
    float squares;
  };
  static_assert(kTokens * sizeof(SharedSums) <=
                sizeof(typename Codes::Slot) +
                    (kTokens - kGroupSize) * Tokens::kRowBytes);

  struct Slice {
    typename Codes::Part weights;
    Chunk inputs[Codes::kLaneBlocks][2][kTokenGroups];
  };

  struct Terms {
    typename Epilogue::template OutputTerms<kRun> outputs;
    TokenTerms first_token;
  };

  static __device__ int Lane() { return threadIdx.x; }
  static __device__ int Splits() { return blockDim.y; }
  static __device__ int RunStart() { return Lane() % kRuns * kRun; }

  // The block's outputs.
  __device__ int Width() const {
    return task_.epilogue.gated() ? kTileHeight : kStreamRows;
  }

  // With a gate, the second tile holds the first one's partners.
  __device__ int RowOf(int own) const {
    const bool is_partner = own >= Width();
    return Min(tile_.first_output + own - (is_partner ? kTileHeight : 0),
               task_.outputs - 1) +
           (is_partner ? task_.outputs : 0);
  }

  __device__ int TokenCount() const {
    return Min(task_.tokens - tile_.first_token, kTokens);
  }

  __device__ bool HasOutputs() const {
    return RunStart() < Min(Width(), task_.outputs - tile_.first_output);
  }

  __device__ char* MemoryOf(int split) const {
    return shared_ + split * rings_.bytes;
  }

  __device__ SharedSums* SumsOf(int split) const {
    return reinterpret_cast<SharedSums*>(MemoryOf(split));
  }

  __device__ TokenTerms TermsOf(int token) const {
    if (!HasOutputs() || token >= TokenCount()) return {};
    return task_.epilogue.template FetchForToken<kRun>(
        tile_.first_token + token, tile_.first_output + RunStart());
  }

  __device__ Terms FetchTerms() const {
    Terms terms{};
    if (HasOutputs())
      terms.outputs = task_.epilogue.template FetchForOutputs<kRun>(
          tile_.first_output + RunStart());
    terms.first_token = TermsOf(split_ * kBatch + Lane() / kRuns);
    return terms;
  }

  // Fills the rings. With a norm, it returns the squares of a lane's token.
  __device__ float Start(int depth, int step) const {
    const int early = Min(rings_.slots, kEarlySlots);
    if (!task_.is_weight_settled) cuda::AwaitEarlierGrids();
#pragma unroll 1
    for (int slot = 0; slot < early; ++slot)
      codes_.Fill(depth + slot * step < task_.depth, slot, depth + slot * step);
    if constexpr (kNorms) tokens_.Prefetch(task_, depth, step);
    cuda::AwaitEarlierGrids();
    if (depth + kLead * step >= task_.depth) cuda::AllowNextGrid();
    float squares = 0;
    if constexpr (kNorms) squares = tokens_.Fill(task_, depth, step);
#pragma unroll 1
    for (int slot = 0; slot < rings_.slots; ++slot)
      Fill(slot, depth + slot * step, slot >= early);
    return squares;
  }

  __device__ void Fill(int slot, int depth, bool needs_codes) const {
    if constexpr (!kNorms) tokens_.Fill(depth < task_.depth, slot, depth);
    codes_.Fill(depth < task_.depth && needs_codes, slot, depth);
    ptx::CommitCopies();
  }

  __device__ void AwaitSlice() const {
    if (kMostSlots == 3 && rings_.slots == 3) {
      ptx::WaitForCopies<2>();
    } else if (rings_.slots == 2) {
      ptx::WaitForCopies<1>();
    } else {
      ptx::WaitForCopies<0>();
    }
    __syncwarp();
  }

  __device__ Slice Read(int slot, int token_slot) const {
    Slice slice{codes_.Read(slot)};
#pragma unroll
    for (int i = 0; i < 2 * Codes::kLaneBlocks; ++i) {
#pragma unroll
      for (int j = 0; j < kTokenGroups; ++j)
        slice.inputs[i / 2][i % 2][j] =
            tokens_.Read(token_slot, j, i / 2, i % 2);
    }
    return slice;
  }

  // Two pairs of rows are mma's left factors, and a group of tokens its right
  // one. A product's terms may come in any order, so a lane gives it a quad.
  static __device__ void AddBlock(const uint4 (&words)[Codes::kBlockWords],
                                  const typename D::Terms (&terms)[2],
                                  const Chunk (&inputs)[2][kTokenGroups],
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
        ptx::MultiplyAdd<Input>(sums[j][pair], weights,
                                quad % 2 == 0 ? x.x : x.z,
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
          terms[pair] =
              D::Convert(task_.weight, slice.weights.terms[block][pair]);
      }
      AddBlock(slice.weights.words[block], terms, slice.inputs[block],
               D::kScalesSums ? unscaled : sums_);
    }
    if constexpr (D::kScalesSums) {
#pragma unroll
      for (int i = 0; i < 8 * kTokenGroups; ++i) {
        const float2 factors = terms[i / 4 % 2].factors;
        sums_[i / 8][i / 4 % 2][i % 4] += unscaled[i / 8][i / 4 % 2][i % 4] *
                                          (i % 4 < 2 ? factors.x : factors.y);
      }
    }
  }

  __device__ void ShareSums(float factor, float squares) const {
    float factors[kRun];
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      factors[i] = __shfl_sync(~0U, factor, Lane() / 4 * kRun + i);
    SharedSums* const own = SumsOf(split_);
#pragma unroll
    for (int i = 0; i < 2 * kTokenGroups; ++i) {
      const auto& sums = sums_[i / 2];
      own[i / 2 * kGroupSize + Lane() % 4 * 2 + i % 2].runs[Lane() / 4] = {
          sums[0][i % 2] * factors[0], sums[0][i % 2 + 2] * factors[1],
          sums[1][i % 2] * factors[2], sums[1][i % 2 + 2] * factors[3]};
    }
    if constexpr (kNorms) {
      if (tokens_.OwnRank() == 0) own[tokens_.OwnToken()].squares = squares;
    }
    __syncthreads();
  }

  // The warps take batches of the tokens in turn.
  __device__ void Finish(Terms terms) const {
#pragma unroll 1
    for (int first = split_ * kBatch; first < TokenCount();
         first += Splits() * kBatch) {
      const int token = first + Lane() / kRuns;
      const TokenTerms own = terms.first_token;
      terms.first_token = TermsOf(token + Splits() * kBatch);
      float sums[kRun] = {};
      float squares = 0;
#pragma unroll
      for (int i = 0; i < kWarps; ++i) {
        const SharedSums& shared = SumsOf(i)[token];
        const float4 part =
            i < Splits() ? shared.runs[Lane() % kRuns] : float4{};
        sums[0] += part.x;
        sums[1] += part.y;
        sums[2] += part.z;
        sums[3] += part.w;
        if (kNorms) squares += i < Splits() ? shared.squares : 0;
      }
      float partners[kRun];
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        if (kNorms) sums[i] *= NormFactor(squares, task_.depth, task_.eps);
        partners[i] = __shfl_down_sync(~0U, sums[i], kRuns / 2);
      }
      if (HasOutputs() && token < TokenCount()) {
        task_.epilogue.template Store<kRun>(tile_.first_token + token,
                                            tile_.first_output + RunStart(),
                                            sums, partners, own, terms.outputs);
      }
    }
  }

  const OwnTask& task_;
  const Rings& rings_;
  const TileCorner tile_;
  const int split_;
  char* const shared_;
  const Codes codes_;
  const Tokens tokens_;
  Sums sums_ = {};
};

template <typename Warp>
__global__ void __launch_bounds__(kThreads, 2)
    StreamKernel(const __grid_constant__ DenseScheduler scheduler,
                 const __grid_constant__ typename Warp::OwnTask task,
                 const __grid_constant__ Rings rings) {
  extern __shared__ __align__(128) char memory[];
  Warp(task, rings, scheduler.At(blockIdx.x), ptx::PinnedShared(memory)).Run();
}

// A norm takes at most one group of tokens.
template <typename D, bool kNorms, typename Epilogue>
void LaunchStream(const Context& context, const Factors& factors,
                  const PackedTiles& tiles, const StreamPlan& plan,
                  const Epilogue& epilogue, const Tensor& out) {
  const Task task(context, factors, Packed<typename D::Input>{tiles}, epilogue);
  const DenseScheduler scheduler(task.tokens, task.outputs, kStreamTokens,
                                 kStreamRows / (factors.gated ? 2 : 1));
  // Narrower blocks come in many waves.
  const int least_bytes =
      plan.is_on_hopper && plan.splits == kWarps
          ? SharedBytesFor(cuda::MultiprocessorCount(context),
                           scheduler.count(),
                           Extent(factors.weight, 0) * tiles.row_bytes,
                           cuda::LastFootprint(context))
          : 0;
  const auto launch = [&](auto token_groups) {
    using Warp = StreamWarp<D, Epilogue, token_groups, kNorms>;
    const Rings rings = Warp::RingsFor(task, plan);
    cuda::Launch<StreamKernel<Warp>>(
        context,
        {scheduler.count(),
         dim3(32, plan.splits),
         static_cast<size_t>(Max(plan.splits * rings.bytes, least_bytes)),
         {&out},
         {1, /*is_cooperative=*/false, cuda::Carveout::kSharedMemory}},
        scheduler, task, rings);
  };
  if (task.tokens <= kGroupSize)
    return launch(std::integral_constant<int, 1>());
  if constexpr (!kNorms) launch(std::integral_constant<int, 2>());
}

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_
