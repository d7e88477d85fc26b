// The thin skeleton for a packed weight, whose decoding leaves no registers for
// loads in flight. A team of warps takes 32 rows and splits K. Each warp streams
// its codes through a ring of its own, so no barrier is in the loop, and the
// first lap loads while the kernel before this one still runs. The order of each
// sum depends on the weight's shape alone. Bound by memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/thin/code_ring.cuh"
#include "native/nvidia/product/thin/task.h"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::thin {

template <typename T>
struct Packed : PackedTiles {
  using Input = T;
};

// Read in place of inputs past the end, since loads under a condition would
// have the compiler copy their registers.
static __device__ Chunk kZeroChunks[10];

template <typename D, typename Epilogue, int kTokenGroups, bool kNorms>
class StreamWarp {
 public:
  using Input = typename D::Input;
  using OwnTask = Task<Packed<Input>, Epilogue>;

  __device__ StreamWarp(const OwnTask& task, const StreamPlan& plan,
                        TileCorner tile, char* shared)
      : task_(task),
        plan_(plan),
        warp_(__shfl_sync(~0U, threadIdx.x / 32, 0)),
        split_(warp_ & plan.splits - 1),
        first_token_(tile.first_token),
        first_output_(tile.first_output + warp_ / plan.splits * Width()),
        shared_(shared),
        ring_(task.weight, {RowOf(0) / kTileHeight, RowOf(kTileHeight) / kTileHeight},
              task.depth, ptx::CachePolicy(task.tokens <= kTokens),
              shared + warp_ * kRingBytes) {
#pragma unroll
    for (int j = 0; j < kTokenGroups; ++j)
      input_rows_[j] = ChunksOf(task.input + Min(first_token_ + j * kGroupSize + Lane() / 4, task.tokens - 1) * task.input_stride);
    if constexpr (kNorms) norm_row_ = ChunksOf(task.norm_weight);
  }

  __device__ void Run() {
    const int step = plan_.splits * Ring::kSliceDepth;
    const int end = first_output_ < task_.outputs ? task_.depth : 0;
    int depth = split_ * Ring::kSliceDepth;
    if (!task_.is_weight_settled) cuda::AwaitEarlierGrids();
#pragma unroll 1
    for (int slot = 0; slot < Ring::kSlots; ++slot) {
      if (depth + slot * step < end) ring_.Fill(slot, depth + slot * step);
      ptx::CommitCopies();
    }
    cuda::AwaitEarlierGrids();
#pragma unroll
    for (int block = 0; block < Ring::kLaneBlocks; ++block)
      LoadInputs(block, depth);
    const Terms terms = FetchTerms();
#pragma unroll 1
    for (int slot = 0; depth < end; depth += step) {
      if (depth + plan_.lead * step >= end) cuda::AllowNextGrid();
      ptx::WaitForCopies<Ring::kSlots - 1>();
      __syncwarp();
      const typename Ring::Part part = ring_.Read(slot);
      __syncwarp();
      const int later = depth + Ring::kSlots * step;
      if (later < end) ring_.Fill(slot, later);
      ptx::CommitCopies();
      slot = slot + 1 < Ring::kSlots ? slot + 1 : 0;
      AddSlice(part, depth + step);
    }
    ShareSums();
    Finish(terms);
  }

 private:
  using Ring = CodeRing<D>;
  using TokenTerms = typename Epilogue::template TokenTerms<1>;
  using Sums = float[kTokenGroups][2][4];

  static constexpr int kTokens = kTokenGroups * kGroupSize;

  // A warp's sums replace its ring. A last column holds each token's squares.
  using SharedSums = float[kTokens][kWarpRows + 4];

  // Of the row that a lane finishes.
  struct Terms {
    float factor;
    typename Epilogue::template OutputTerms<1> output;
    TokenTerms tokens[kTokenGroups];  // The warp's first.
  };

  static __device__ int Lane() { return threadIdx.x % 32; }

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

  __device__ bool IsOutput(int token) const {
    return token < kTokens && first_token_ + token < task_.tokens &&
           Lane() < Min(Width(), task_.outputs - first_output_);
  }

  __device__ TokenTerms TermsOf(int token) const {
    if (!IsOutput(token)) return {};
    return task_.epilogue.template FetchForToken<1>(first_token_ + token,
                                                    first_output_ + Lane());
  }

  __device__ Terms FetchTerms() const {
    Terms terms{task_.weight.FactorOf(RowOf(Lane()))};
    if (IsOutput(0))
      terms.output =
          task_.epilogue.template FetchForOutputs<1>(first_output_ + Lane());
#pragma unroll
    for (int i = 0; i < kTokenGroups; ++i)
      terms.tokens[i] = TermsOf(split_ + i * plan_.splits);
    return terms;
  }

  __device__ const Chunk* ChunksOf(const Input* row) const {
    const Chunk* chunks = reinterpret_cast<const Chunk*>(row) + Lane() % 4 * 2;
    ptx::Pin(chunks);
    return chunks;
  }

  __device__ void LoadInputs(int block, uint32_t slice) {
    const uint32_t own = Ring::kSpans == 1 ? 0 : (block * 4 + Lane() % 4) * kCodeBlock;
    const auto load = [&](const Chunk* row, Chunk(&chunks)[2]) {
      const Chunk* const from = slice + own < task_.depth ? row + slice / 8 : kZeroChunks;
#pragma unroll
      for (int i = 0; i < 2; ++i) chunks[i] = __ldca(from + block * 8 + i);
    };
#pragma unroll
    for (int j = 0; j < kTokenGroups; ++j) load(input_rows_[j], inputs_[block][j]);
    if constexpr (kNorms) load(norm_row_, norms_[block]);
  }

  // The squares are the diagonal of the tokens' product with themselves.
  __device__ void Weigh(int block) {
#pragma unroll
    for (int i = 0; i < 2 * kTokenGroups; ++i) {
      Chunk& x = inputs_[block][i / 2][i % 2];
      ptx::MultiplyAdd<Input>(squares_[i / 2], {x.x, 0, x.y, 0}, x.x, x.y);
      ptx::MultiplyAdd<Input>(squares_[i / 2], {x.z, 0, x.w, 0}, x.z, x.w);
      x = Weighed<Input>(norms_[block][i % 2], x);
    }
  }

  // Two pairs of rows are mma's left factors, and a group of tokens its right
  // one. A product's terms may come in any order, so a lane gives it a quad.
  __device__ void AddBlock(const uint4 (&words)[Ring::kBlockWords],
                           const typename D::Terms (&terms)[2], int block,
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
        const Chunk& x = inputs_[block][j][quad / 2];
        ptx::MultiplyAdd<Input>(sums[j][pair], weights, quad % 2 == 0 ? x.x : x.z,
                                quad % 2 == 0 ? x.y : x.w);
        if (D::kShiftsSums && pair == 0) {
          const uint32_t one = 0x3f803f80;
          ptx::MultiplyAdd<Input>(totals_[j], {one, one, one, one}, quad % 2 == 0 ? x.x : x.z,
                                quad % 2 == 0 ? x.y : x.w);
        }
      }
    }
  }

  // Once a block's inputs are used, it starts on those at the depth `next`.
  __device__ void AddSlice(const typename Ring::Part& part, int next) {
    Sums unscaled = {};
    for (auto& each : totals_) for (auto& x : each) x = 0;
    typename D::Terms terms[2];
#pragma unroll
    for (int block = 0; block < Ring::kLaneBlocks; ++block) {
      if (block < Ring::kSpans) {
#pragma unroll
        for (int pair = 0; pair < 2; ++pair)
          terms[pair] = D::Convert(task_.weight, part.terms[block][pair]);
      }
      if constexpr (kNorms) Weigh(block);
      AddBlock(part.words[block], terms, block, D::kScalesSums ? unscaled : sums_);
      LoadInputs(block, next);
    }
    if constexpr (D::kScalesSums) {
#pragma unroll
      for (int i = 0; i < 8 * kTokenGroups; ++i) {
        const float2 factors = terms[i / 4 % 2].factors;
        if constexpr (D::kShiftsSums) {
          const auto z = terms[i / 4 % 2].zeros;
          unscaled[i / 8][i / 4 % 2][i % 4] -= (i % 4 < 2 ? __low2float(z) : __high2float(z)) * totals_[i / 8][i % 2];
        }
        sums_[i / 8][i / 4 % 2][i % 4] +=
            unscaled[i / 8][i / 4 % 2][i % 4] * (i % 4 < 2 ? factors.x : factors.y);
      }
    }
  }

  __device__ SharedSums& SumsOf(int warp) const {
    return *reinterpret_cast<SharedSums*>(shared_ + warp * kRingBytes);
  }

  __device__ void ShareSums() const {
#pragma unroll
    for (int i = 0; i < 2 * kTokenGroups; ++i) {
      const auto& sums = sums_[i / 2];
      const int token = Lane() % 4 * 2 + i % 2;
      float* const row = SumsOf(warp_)[i / 2 * kGroupSize + token];
      reinterpret_cast<float4*>(row)[Lane() / 4] = {
          sums[0][i % 2], sums[0][i % 2 + 2], sums[1][i % 2], sums[1][i % 2 + 2]};
      if (kNorms && token == Lane() / 4) row[kWarpRows] = squares_[i / 2][i % 2];
    }
    __syncthreads();
  }

  // A team's warps take its tokens in turn, and each lane a row.
  __device__ void Finish(const Terms& terms) const {
    const int tokens = Min(task_.tokens - first_token_, kTokens);
    TokenTerms queue[kTokenGroups];
#pragma unroll
    for (int i = 0; i < kTokenGroups; ++i) queue[i] = terms.tokens[i];
#pragma unroll 1
    for (int token = split_; token < tokens; token += plan_.splits) {
      const TokenTerms own = queue[0];
      queue[0] = queue[kTokenGroups - 1];
      queue[kTokenGroups - 1] = TermsOf(token + kTokenGroups * plan_.splits);
      const auto total = [&](int column) {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < kWarps; ++i)
          sum += i < plan_.splits ? SumsOf(warp_ - split_ + i)[token][column] : 0;
        return sum;
      };
      float sum = total(Lane()) * terms.factor;
      if constexpr (kNorms)
        sum *= NormFactor(total(kWarpRows), task_.depth, task_.eps);
      const float partner = __shfl_down_sync(~0U, sum, kTileHeight);
      if (IsOutput(token)) {
        task_.epilogue.template Store<1>(first_token_ + token,
                                         first_output_ + Lane(), {sum},
                                         {partner}, own, terms.output);
      }
    }
  }

  const OwnTask& task_;
  const StreamPlan& plan_;
  const int warp_;
  const int split_;
  const int first_token_;
  const int first_output_;  // Of the team.
  char* const shared_;
  const Ring ring_;
  const Chunk* input_rows_[kTokenGroups];
  const Chunk* norm_row_;
  Chunk inputs_[Ring::kLaneBlocks][kTokenGroups][2];
  Chunk norms_[Ring::kLaneBlocks][2];
  Sums sums_ = {};
  float squares_[kTokenGroups][4] = {};
  float totals_[kTokenGroups][4];
};

template <typename D, typename Epilogue, int kTokenGroups, bool kNorms>
__global__ void __launch_bounds__(kThreads, 2) StreamKernel(
    const __grid_constant__ DenseScheduler scheduler,
    const __grid_constant__ Task<Packed<typename D::Input>, Epilogue> task,
    const __grid_constant__ StreamPlan plan) {
  extern __shared__ __align__(128) char rings[];
  StreamWarp<D, Epilogue, kTokenGroups, kNorms>(task, plan,
                                                scheduler.At(blockIdx.x), ptx::PinnedShared(rings))
      .Run();
}

template <typename D, bool kNorms, typename Epilogue>
void LaunchStream(const Context& context, const Factors& factors,
                  const PackedTiles& tiles, const StreamPlan& plan,
                  const Epilogue& epilogue, const Tensor& out) {
  const Task task(context, factors, Packed<typename D::Input>{tiles}, epilogue);
  const DenseScheduler scheduler(task.tokens, task.outputs, 2 * kGroupSize,
                                 plan.teams * kWarpRows / (factors.gated ? 2 : 1));
  const unsigned warps = plan.teams * plan.splits;
  const cuda::LaunchConfig config{
      scheduler.count(), 32 * warps,
      Max<size_t>(plan.shared_bytes, warps * kRingBytes), {&out}};
  if (task.tokens <= kGroupSize) {
    cuda::Launch<StreamKernel<D, Epilogue, 1, kNorms>>(context, config, scheduler, task, plan);
  } else {
    cuda::Launch<StreamKernel<D, Epilogue, 2, kNorms>>(context, config, scheduler, task, plan);
  }
}

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_CUH_
