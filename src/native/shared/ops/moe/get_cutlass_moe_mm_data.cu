// `moe_align_block_size` sorts the routes, in blocks of one. An item then finds
// an expert's range by bisection, or places a route. Bound by the launches.

#include "infini/ops/operators/get_cutlass_moe_mm_data.h"

#include "core/views.h"
#include "native/shared/for_each.cuh"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

struct FindOffset {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t expert) const {
    int32_t low = 0;
    for (int32_t high = *length; low < high;) {
      const int32_t middle = (low + high) / 2;
      if (expert_at[middle] < expert) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    offsets[expert] = low;
  }

  const int32_t* expert_at;
  const int32_t* length;
  int32_t* offsets;
};

struct DescribeProblems {
  INFINI_OPS_HOST_DEVICE int32_t CountOf(int64_t expert) const {
    return offsets[expert + 1] - offsets[expert];
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t expert) const {
    const auto describe = [&](int32_t* sizes, int32_t outputs, int32_t depth) {
      sizes[3 * expert + swaps] = CountOf(expert);
      sizes[3 * expert + 1 - swaps] = outputs;
      sizes[3 * expert + 2] = depth;
    };
    describe(first, gate_up_size, k);
    describe(second, k, n);
    if (padded_offsets == nullptr) return;
    int32_t end = 0;
    for (int64_t each = 0; each <= expert; ++each)
      end += RoundUp(CountOf(each), 128);
    padded_offsets[expert + 1] = end;
    if (expert == 0) padded_offsets[0] = 0;
  }

  const int32_t* offsets;
  int32_t n;
  int32_t k;
  int32_t gate_up_size;
  bool swaps;  // So that a few tokens are the narrow side of CUTLASS's tiles.
  int32_t* first;
  int32_t* second;
  int32_t* padded_offsets;
};

// An item is both a route and a place.
struct Permute {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    if (!InRange(ids[item], experts))
      place_of[item] = ids[item] == -1 ? *length : -1;
    const bool is_taken = item < *length;
    if (is_taken) place_of[route_at[item]] = static_cast<int32_t>(item);
    token_at[item] = is_taken ? route_at[item] / top_k : -1;
  }

  const int32_t* ids;
  int64_t experts;
  int32_t top_k;
  const int32_t* route_at;
  const int32_t* length;
  int32_t* token_at;
  int32_t* place_of;
};

}  // namespace

void GetCutlassMoeMmData(const Context& context,
                         const GetCutlassMoeMmDataArgs& args) {
  constexpr int64_t kMostSwappedRoutes = 64;
  const int64_t routes = Numel(args.topk_ids);
  const int64_t experts = args.num_experts;
  Temporaries temporaries(context);
  const Tensor route_at = temporaries.Take({routes}, DataType::kInt32);
  const Tensor expert_at = temporaries.Take({routes}, DataType::kInt32);
  const Tensor length = temporaries.Take({1}, DataType::kInt32);
  Run(temporaries.context(),
      MoeAlignBlockSizeArgs{args.topk_ids, std::nullopt, experts, 1, route_at,
                            expert_at, length});
  auto* const offsets = args.expert_offsets.data<int32_t>();
  ForEachItem(
      context, experts + 1,
      FindOffset{expert_at.data<int32_t>(), length.data<int32_t>(), offsets});
  const auto n = static_cast<int32_t>(args.n);
  const auto& padded = args.blockscale_offsets;
  ForEachItem(context, experts,
              DescribeProblems{offsets, n, static_cast<int32_t>(args.k),
                               args.is_gated ? 2 * n : n,
                               routes <= kMostSwappedRoutes && !padded,
                               args.problem_sizes1.data<int32_t>(),
                               args.problem_sizes2.data<int32_t>(),
                               padded ? padded->data<int32_t>() : nullptr});
  ForEachItem(context, routes,
              Permute{args.topk_ids.data<int32_t>(), experts,
                      static_cast<int32_t>(args.topk_ids.size(1)),
                      route_at.data<int32_t>(), length.data<int32_t>(),
                      args.input_permutation.data<int32_t>(),
                      args.output_permutation.data<int32_t>()});
}

}  // namespace infini::ops::shared
