// What `fused_moe` and `grouped_linear` come down to, on every device.

#ifndef INFINI_OPS_OPS_MOE_EXPERTS_H_
#define INFINI_OPS_OPS_MOE_EXPERTS_H_

#include "core/context.h"
#include "ops/elementwise/activations.h"
#include "ops/moe/expert_weights.h"

namespace infini::ops {

struct FusedMoeArgs;
struct FusedMoeArgs2;
struct GroupedLinearArgs;
struct GroupedLinearArgs2;

// A route is one of a token's choices of an expert. They are numbered as
// `ids` [T, K] is, row by row.
struct Routes {
  int64_t tokens() const { return Extent(ids, 0); }
  int64_t choices() const { return Extent(ids, 1); }
  int64_t count() const { return Numel(ids); }

  Routes OfTokens(int64_t first, int64_t length) const {
    return {Narrow(ids, 0, first, length), expert_map, experts};
  }

  Tensor ids;
  const std::optional<Tensor>& expert_map;
  int64_t experts;
};

// `Routes`, as kernels read them.
class RouteTable {
 public:
  explicit RouteTable(const Routes& routes)
      : ids_(routes.ids),
        map_(routes.expert_map),
        map_size_(routes.expert_map ? Numel(*routes.expert_map) : -1),
        experts_(routes.experts),
        strides_{routes.ids.stride(0), routes.ids.stride(1)} {}

  // -1 for a route that is skipped.
  INFINI_OPS_HOST_DEVICE int ExpertAt(int64_t token, int64_t choice) const {
    int64_t id = ids_.AtOffset(token * strides_[0] + choice * strides_[1]);
    if (map_size_ >= 0) id = InRange(id, map_size_) ? map_[id] : -1;
    return InRange(id, experts_) ? static_cast<int>(id) : -1;
  }

 private:
  IndexVector ids_;
  IndexVector map_;
  int64_t map_size_;  // -1 without a map.
  int64_t experts_;
  int64_t strides_[2];
};

// Runs a layer or a product on equal runs of its tokens, so that scratch of
// `route_bytes` for each route stays bounded. Each pass reads the weights anew.
template <typename Work>
void RunInPasses(const Context& context, const Work& work, int64_t route_bytes,
                 void (*run_pass)(const Context&, const Work&),
                 int64_t most_bytes = 128 << 20) {
  const Routes& routes = work.routes;
  constexpr int64_t kIndexBytes = 16;
  const int64_t token_bytes = routes.choices() * (route_bytes + kIndexBytes);
  const int64_t most = Max<int64_t>(most_bytes / (token_bytes + 1), 1);
  const int64_t tokens = routes.tokens();
  const int64_t step = CeilDiv(tokens, CeilDiv(tokens, most));
  for (int64_t first = 0; first < tokens; first += step)
    run_pass(context, work.OfTokens(first, Min(step, tokens - first)));
}

// `input` [T, C] as [T, K, C]: a row for each route.
inline Tensor ForEachChoice(const Tensor& input, const Routes& routes) {
  return Expand(Unsqueeze(input, 1),
                {input.size(0), routes.ids.size(1), input.size(1)});
}

// out[t, k] = scales[t, k] * input[t, k] * (its expert's weight)' + its bias.
struct GroupedProduct {
  GroupedProduct OfTokens(int64_t first, int64_t length) const {
    return {Narrow(input, 0, first, length),
            scales ? std::optional(Narrow(*scales, 0, first, length))
                   : std::nullopt,
            weights,
            routes.OfTokens(first, length),
            int8_input,
            Narrow(out, 0, first, length)};
  }

  Tensor input;
  std::optional<Tensor> scales;
  ExpertWeights weights;
  Routes routes;
  bool int8_input;
  Tensor out;
};

struct ExpertLayer {
  ExpertLayer OfTokens(int64_t first, int64_t length) const;

  // What passes between the steps, for each route.
  int64_t route_bytes() const {
    return (gate_up.outputs() + down.inputs() + down.outputs()) *
           static_cast<int64_t>(input.element_size());
  }

  // The routes' weights are one of these.
  std::optional<Tensor> input_weights() const {
    return weighs_input ? std::optional(route_weights) : std::nullopt;
  }
  std::optional<Tensor> output_weights() const {
    return weighs_input ? std::nullopt : std::optional(route_weights);
  }

  // The columns of the first product that are gates (0), or their partners (1).
  Tensor SideOf(const Tensor& product, int side) const;

  Tensor input;
  ExpertWeights gate_up;
  ExpertWeights down;
  Routes routes;
  Tensor route_weights;
  std::optional<Tensor> residual;
  activation::AnyGate gate;
  bool is_interleaved;
  bool weighs_input;
  bool int8_input;
  Tensor out;
};

ExpertLayer Lower(const FusedMoeArgs& args);
ExpertLayer Lower(const FusedMoeArgs2& args);
GroupedProduct Lower(const GroupedLinearArgs& args);
GroupedProduct Lower(const GroupedLinearArgs2& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_EXPERTS_H_
