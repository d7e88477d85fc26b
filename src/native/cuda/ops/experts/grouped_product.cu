// The portable grouped product. `moe_align_block_size` sorts the routes into
// tiles that each have one expert. A block takes such a tile and 64 outputs,
// and passes slices of both factors through shared memory as floats. Bound by
// reading them from there: it uses no tensor cores.

#include "native/cuda/launch.cuh"
#include "native/cuda/ops/experts/grouped_product.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::cuda {

namespace {

constexpr int kTileRoutes = 16;
constexpr int kTileOutputs = 64;
constexpr int kSlice = 64;
constexpr int kThreads = 256;
// A thread sums one output for some of the routes.
constexpr int kCrews = kThreads / kTileOutputs;
constexpr int kOwnRoutes = kTileRoutes / kCrews;

// A format's `Load` widens a slice of the tile's rows, and pads it with zeros.
using WeightSlice = float[kTileOutputs][kSlice + 1];

struct PlainFormat {
  __device__ void Load(int expert, int64_t first_row, int64_t first,
                       WeightSlice& slice) const {
    const int i = threadIdx.x % kSlice;
    for (int row = threadIdx.x / kSlice; row < kTileOutputs;
         row += kThreads / kSlice) {
      const bool is_inside = first_row + row < rows && first + i < inputs;
      slice[row][i] =
          is_inside ? weights(expert, first_row + row, first + i) : 0;
    }
  }

  shared::Floats<3> weights;
  int64_t rows;
  int64_t inputs;
};

struct PackedFormat {
  // A thread takes a block of one row. In order, that has one set of terms.
  __device__ void Load(int expert, int64_t first_row, int64_t first,
                       WeightSlice& slice) const {
    static_assert(kCrews * kCodeBlock == kSlice);
    const PackedWeight weight = experts.At(expert);
    const int64_t row = first_row + threadIdx.x % kTileOutputs;
    const int start = threadIdx.x / kTileOutputs * kCodeBlock;
    GroupTerms<float> terms{};
    uint32_t quad = 0;
    for (int i = start; i < start + kCodeBlock; ++i) {
      const int64_t channel = first + i;
      int64_t place = -1;
      if (row < weight.rows && channel < weight.inputs)
        place = is_in_order ? channel : weight.PlaceOf(channel);
      float& value = slice[threadIdx.x % kTileOutputs][i];
      value = 0;
      if (!InRange(place, weight.depth())) continue;
      if (!is_in_order || i == start) terms = weight.TermsAt(row, place);
      if (!is_in_order || i % 4 == 0) quad = weight.QuadAt(row, place);
      value = weight.Dequantize(quad, place % 4, terms);
    }
  }

  PackedExperts experts;
  bool is_in_order;
};

// The operands but the weight, with routes by their token and choice.
struct Problem {
  shared::Floats<3> input;
  GroupedEpilogue epilogue;
  int routes;
  int choices;
  int64_t inputs;
  int64_t outputs;
};

// Clears the outputs of a route that is skipped. With `experts`, it lists each
// route's there.
struct ResolveRoute {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t route) const {
    const int64_t token = route / choices;
    const int64_t choice = route % choices;
    const int expert = table.ExpertAt(token, choice);
    if (experts != nullptr && shared::team::Lane() == 0)
      experts[route] = expert;
    if (expert >= 0) return;
    for (int64_t i = shared::team::Lane(); i < outputs;
         i += shared::team::kSize)
      out.Store(0, token, choice, i);
  }

  RouteTable table;
  int64_t choices;
  int64_t outputs;
  shared::Floats<3> out;
  int32_t* experts;
};

void ResolveRoutes(const Context& context, const GroupedProduct& product,
                   int32_t* experts) {
  const Routes& routes = product.routes;
  const int64_t outputs = product.weights.outputs();
  shared::ForEachRow(context, routes.count(), outputs,
                     ResolveRoute{RouteTable(routes), routes.choices(), outputs,
                                  product.out, experts});
}

template <typename Format>
__global__ void __launch_bounds__(kThreads)
    GroupedKernel(const Problem problem, const Format format,
                  const int32_t* sorted_routes, const int32_t* tile_experts) {
  __shared__ float inputs[kTileRoutes][kSlice];
  __shared__ WeightSlice weights;
  const int64_t across = CeilDiv(problem.outputs, kTileOutputs);
  const int64_t tile = blockIdx.x / across;
  const int64_t first_output = blockIdx.x % across * kTileOutputs;
  const int column = threadIdx.x % kTileOutputs;
  const int crew = threadIdx.x / kTileOutputs;
  AwaitEarlierKernels();
  const int expert = tile_experts[tile];
  if (expert < 0) return;

  int tokens[kOwnRoutes];  // -1 for the tile's padding.
  int choices[kOwnRoutes];
#pragma unroll
  for (int i = 0; i < kOwnRoutes; ++i) {
    const int route = sorted_routes[tile * kTileRoutes + i * kCrews + crew];
    tokens[i] = route < problem.routes ? route / problem.choices : -1;
    choices[i] = route % problem.choices;
  }

  float sums[kOwnRoutes] = {};
  for (int64_t first = 0; first < problem.inputs; first += kSlice) {
    static_assert(kSlice == kTileOutputs);
    format.Load(expert, first_output, first, weights);
#pragma unroll
    for (int i = 0; i < kOwnRoutes; ++i) {
      const bool is_inside = tokens[i] >= 0 && first + column < problem.inputs;
      inputs[i * kCrews + crew][column] =
          is_inside ? problem.input(tokens[i], choices[i], first + column) : 0;
    }
    __syncthreads();
    float parts[kOwnRoutes] = {};  // Short sums lose less.
#pragma unroll 8
    for (int k = 0; k < kSlice; ++k) {
#pragma unroll
      for (int i = 0; i < kOwnRoutes; ++i)
        parts[i] += inputs[i * kCrews + crew][k] * weights[column][k];
    }
#pragma unroll
    for (int i = 0; i < kOwnRoutes; ++i) sums[i] += parts[i];
    __syncthreads();
  }

  const int64_t output = first_output + column;
  if (output >= problem.outputs) return;
#pragma unroll
  for (int i = 0; i < kOwnRoutes; ++i) {
    if (tokens[i] >= 0)
      problem.epilogue.Store(sums[i], tokens[i], choices[i], expert, output);
  }
}

}  // namespace

void ClearSkippedRoutes(const Context& context, const GroupedProduct& product) {
  ResolveRoutes(context, product, nullptr);
}

RouteTiles SortIntoTiles(const GroupedProduct& product, int tile_routes,
                         shared::Temporaries& temporaries) {
  const int64_t routes = product.routes.count();
  const int64_t experts = product.weights.experts();
  const int64_t count =
      CeilDiv(routes + Min(routes, experts) * (tile_routes - 1), tile_routes);
  const auto take = [&](int64_t size) {
    return temporaries.Take({size}, DataType::kInt32);
  };
  const Tensor resolved = take(routes);
  RouteTiles tiles{take(count * tile_routes), take(count), take(1)};

  const Context steps = temporaries.context();
  ResolveRoutes(steps, product, resolved.data<int32_t>());
  shared::Run(
      steps, MoeAlignBlockSizeArgs{resolved, std::nullopt, experts, tile_routes,
                                   tiles.sorted, tiles.experts, tiles.length});
  return tiles;
}

void MultiplyGroups(const Context& context, const GroupedProduct& product) {
  if (product.out.numel() == 0) return;
  const ExpertWeights& weights = product.weights;
  const Problem problem{product.input,
                        GroupedEpilogue(product),
                        static_cast<int>(product.routes.count()),
                        static_cast<int>(product.routes.choices()),
                        weights.inputs(),
                        weights.outputs()};
  shared::Temporaries temporaries(context);
  const RouteTiles tiles = SortIntoTiles(product, kTileRoutes, temporaries);
  const auto launch = [&](const auto& format) {
    Launch<GroupedKernel<std::decay_t<decltype(format)>>>(
        temporaries.context(),
        {Numel(tiles.experts) * CeilDiv(problem.outputs, kTileOutputs),
         kThreads},
        problem, format, tiles.sorted.data<int32_t>(),
        tiles.experts.data<int32_t>());
  };
  if (!weights.is_packed)
    return launch(
        PlainFormat{weights.parts[0], problem.outputs, problem.inputs});
  const PackedExperts packed(weights.parts);
  launch(PackedFormat{packed, packed.At(0).is_in_order()});
}

}  // namespace infini::ops::cuda
