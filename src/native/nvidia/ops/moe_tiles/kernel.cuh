// A grouped product with mma.sync, for any GPU from sm_80. A block takes a tile
// of one expert's sorted routes and a strip of its outputs, which the four
// warps divide. Slices of the gathered inputs and of the weight pass through a
// ring in shared memory. Small tiles are bound by reading the weights, large
// ones by reading the ring, and either by decoding if the weights are codes.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_KERNEL_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/moe_tiles/slices.cuh"
#include "native/nvidia/ptx/mma.cuh"
#include "native/shared/ops/moe/wna16/aligned_blocks.h"

namespace infini::ops::nvidia::moe_tiles {

// Neighbouring blocks take this many tiles with the same outputs, so that an
// expert's tiles find its weights in L2.
inline constexpr int kBand = 8;

template <int kTileRoutes, int kTileOutputs, int kRingStages>
struct TileShape {
  static constexpr int kRoutes = kTileRoutes;
  static constexpr int kOutputs = kTileOutputs;
  static constexpr int kStages = kRingStages;  // For asynchronous formats.
};

// `Input` is the type in global memory.
template <typename Input>
struct Problem {
  // `input` is [T, K, C]: a row for each route.
  Problem(const Tensor& input, const shared::AlignedBlocks& blocks,
          int64_t outputs, int64_t depth)
      : rows(input),
        token_stride(input.stride(0)),
        choice_stride(input.stride(1)),
        choices(static_cast<int>(input.size(1))),
        blocks(blocks),
        outputs(outputs),
        depth(depth) {}

  Lines<Input> rows;
  int64_t token_stride;
  int64_t choice_stride;
  int choices;
  shared::AlignedBlocks blocks;
  int64_t outputs;
  int64_t depth;  // Of a row of weights, with any padding.
};

// One block's work. The tensor cores multiply numbers of type `T`.
template <typename T, typename Shape, typename Format>
class Tile {
  static constexpr int kRoutes = Shape::kRoutes;
  static constexpr int kOutputs = Shape::kOutputs;
  static constexpr int kStages = Format::kIsAsync ? Shape::kStages : 2;
  static constexpr int kWarpOutputs = kOutputs / (kThreads / 32);

  using Weights =
      std::conditional_t<Format::kIsTransposed, Slice<T, kSliceDepth, kOutputs>,
                         Slice<T, kOutputs>>;
  using Sums = float[kRoutes / 16][kWarpOutputs / 8][4];

  struct Stage {
    Slice<T, kRoutes> inputs;
    Weights weights[Format::kParts];
  };

 public:
  struct Memory {
    union {
      Stage stages[kStages];
      float sums[kRoutes][kOutputs + 8];
    };
    int64_t offsets[kRoutes];  // Of the routes' inputs.
    int tokens[kRoutes];
    int choices[kRoutes];
  };

  __device__ Tile(Memory& memory, int expert, int count, int64_t first_output)
      : memory_(memory),
        expert_(expert),
        count_(count),
        first_output_(first_output) {}

  template <typename Input>
  __device__ void ListRoutes(const Problem<Input>& problem,
                             const int32_t* routes) {
    static_assert(kRoutes <= kThreads);
    if (const int i = threadIdx.x; i < count_) {
      const int token = routes[i] / problem.choices;
      const int choice = routes[i] % problem.choices;
      memory_.offsets[i] =
          token * problem.token_stride + choice * problem.choice_stride;
      memory_.tokens[i] = token;
      memory_.choices[i] = choice;
    }
    __syncthreads();
  }

  template <typename Input>
  __device__ void Multiply(const Problem<Input>& problem,
                           const Format& format) {
    const int64_t slices = CeilDiv(problem.depth, kSliceDepth);
    // The first turns only fill the ring. One place for `Fetch` halves the
    // code.
#pragma unroll 1
    for (int64_t slice = 1 - kStages; slice < slices; ++slice) {
      ptx::WaitForCopies<kStages - 2>();
      __syncthreads();
      if (const int64_t next = slice + kStages - 1; next < slices) {
        Stage& stage = memory_.stages[next % kStages];
        FetchInputs(problem, format, next * kSliceDepth, stage);
        format.Fetch(expert_, first_output_, next * kSliceDepth, stage.weights);
      }
      ptx::CommitCopies();
      if (slice >= 0) Add(memory_.stages[slice % kStages]);
    }
  }

  // The sums leave through the ring, so that neighbouring threads store
  // neighbouring outputs.
  template <typename Epilogue>
  __device__ void Store(const Epilogue& epilogue, int64_t outputs) {
    const int lane = threadIdx.x % 32;
    __syncthreads();
    ForEachSum([&](int i, int j, int own) {
      memory_.sums[16 * i + own / 2 * 8 + lane / 4]
                  [WarpColumn() + 8 * j + lane % 4 * 2 + own % 2] =
          sums_[i][j][own];
    });
    __syncthreads();
    const int column = threadIdx.x % kOutputs;
    if (first_output_ + column >= outputs) return;
#pragma unroll 1
    for (int i = threadIdx.x / kOutputs; i < count_; i += kThreads / kOutputs) {
      epilogue.Store(memory_.sums[i][column], memory_.tokens[i],
                     memory_.choices[i], expert_, first_output_ + column);
    }
  }

 private:
  static __device__ int WarpColumn() { return threadIdx.x / 32 * kWarpOutputs; }

  template <typename Body>
  static __device__ void ForEachSum(Body body) {
    constexpr int kAcross = kWarpOutputs / 8;
#pragma unroll
    for (int i = 0; i < kRoutes / 16 * kAcross * 4; ++i)
      body(i / 4 / kAcross, i / 4 % kAcross, i % 4);
  }

  template <typename Input>
  __device__ void FetchInputs(const Problem<Input>& problem,
                              const Format& format, int64_t first,
                              Stage& stage) const {
    const auto offset_of = [&](int i) { return memory_.offsets[i]; };
    if constexpr (std::is_same_v<Input, T>) {
      if (format.is_in_order())
        return problem.rows.Fetch(offset_of, count_, first, stage.inputs);
    }
    const int64_t place = first + threadIdx.x % kSliceDepth;
    problem.rows.Gather(
        offset_of, count_,
        place < problem.depth ? format.ChannelAt(expert_, place) : -1,
        stage.inputs);
  }

  __device__ void Add(const Stage& stage) {
    if constexpr (Format::kParts == 1) {
      AddProduct(stage.inputs, stage.weights[0], sums_);
    } else {
      // Tensor cores truncate their sums. So the small parts go first, and each
      // slice starts from zero.
      Sums fresh = {};
#pragma unroll
      for (int part = Format::kParts - 1; part >= 0; --part)
        AddProduct(stage.inputs, stage.weights[part], fresh);
      ForEachSum(
          [&](int i, int j, int own) { sums_[i][j][own] += fresh[i][j][own]; });
    }
  }

  // 16 outputs by 16 places, as the right factors of two products.
  static __device__ void LoadWeights(const Weights& weights, int output,
                                     int first, uint32_t (&factors)[4]) {
    const int lane = threadIdx.x % 32;
    output += lane / 16 * 8;
    if constexpr (Format::kIsTransposed) {
      ptx::LoadTransposedMatrices(
          factors,
          ptx::SharedAddress(&weights.lines[first + lane % 16][output]));
    } else {
      ptx::LoadMatrices(
          factors,
          ptx::SharedAddress(
              &weights.lines[output + lane % 8][first + lane / 8 % 2 * 8]));
    }
  }

  static __device__ void AddProduct(const Slice<T, kRoutes>& inputs,
                                    const Weights& weights, Sums& sums) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int first = 0; first < kSliceDepth; first += 16) {
      uint32_t columns[kWarpOutputs / 16][4];
#pragma unroll
      for (int j = 0; j < kWarpOutputs / 16; ++j)
        LoadWeights(weights, WarpColumn() + 16 * j, first, columns[j]);
#pragma unroll
      for (int i = 0; i < kRoutes / 16; ++i) {
        uint32_t rows[4];
        ptx::LoadMatrices(
            rows,
            ptx::SharedAddress(
                &inputs.lines[16 * i + lane % 16][first + lane / 16 * 8]));
#pragma unroll
        for (int j = 0; j < kWarpOutputs / 8; ++j)
          ptx::MultiplyAdd<T>(sums[i][j], rows, columns[j / 2][j % 2 * 2],
                              columns[j / 2][j % 2 * 2 + 1]);
      }
    }
  }

  Memory& memory_;
  int expert_;
  int count_;  // Of its routes.
  int64_t first_output_;
  Sums sums_ = {};
};

// A block of routes that is longer than a tile makes several.
template <typename Shape>
INFINI_OPS_HOST_DEVICE int TilesInEach(const shared::AlignedBlocks& blocks) {
  return static_cast<int>(CeilDiv(blocks.block_size(), Shape::kRoutes));
}

template <typename T, typename Shape, typename Input, typename Format,
          typename Epilogue>
__global__ void __launch_bounds__(kThreads, 4)
    RouteTileKernel(const Problem<Input> problem, const Format format,
                    const Epilogue epilogue) {
  extern __shared__ __align__(128) char shared_bytes[];
  using Work = Tile<T, Shape, Format>;
  const shared::AlignedBlocks& blocks = problem.blocks;
  const auto strips =
      static_cast<unsigned>(CeilDiv(problem.outputs, Shape::kOutputs));
  const int64_t strip = blockIdx.x / kBand % strips;
  const int tile = blockIdx.x / kBand / strips * kBand + blockIdx.x % kBand;
  const int block = tile / TilesInEach<Shape>(blocks);
  const int first = tile % TilesInEach<Shape>(blocks) * Shape::kRoutes;
  cuda::AwaitEarlierKernels();

  const int expert = blocks.ExpertOf(block);
  if (expert < 0) return;
  const int end =
      __reduce_min_sync(~0U, blocks.EndOf(block, threadIdx.x % 32, 32));
  if (end <= first) return;
  Work work(*reinterpret_cast<typename Work::Memory*>(shared_bytes), expert,
            Min(end - first, int{Shape::kRoutes}), strip * Shape::kOutputs);
  work.ListRoutes(problem, blocks.EntriesOf(block) + first);
  work.Multiply(problem, format);
  work.Store(epilogue, problem.outputs);
}

// Calls `epilogue.Store(sum, token, choice, expert, output)` for each output of
// each listed route. formats.cuh describes `Format`.
template <typename T, typename Shape, typename Input, typename Format,
          typename Epilogue>
void MultiplyTiles(const Context& context, const Problem<Input>& problem,
                   const Format& format, const Epilogue& epilogue) {
  constexpr size_t kBytes = sizeof(typename Tile<T, Shape, Format>::Memory);
  static_assert(kBytes <= 99 << 10, "sm_86 and sm_89 have no more");
  const int64_t tiles =
      problem.blocks.count() * TilesInEach<Shape>(problem.blocks);
  const int64_t strips = CeilDiv(problem.outputs, Shape::kOutputs);
  cuda::Launch<RouteTileKernel<T, Shape, Input, Format, Epilogue>>(
      context, {RoundUp(tiles, kBand) * strips, kThreads, kBytes}, problem,
      format, epilogue);
}

}  // namespace infini::ops::nvidia::moe_tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_KERNEL_CUH_
