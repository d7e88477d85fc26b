// A team takes each token, and finds its experts one after another. Bound by
// the latency of those searches.

#include "native/shared/ops/moe/candidates.cuh"
#include "native/shared/ops/moe/route.h"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

template <typename T, int kMost>
struct RouteToken {
  INFINI_OPS_HOST_DEVICE void Score(int64_t token,
                                    Candidates<kMost>& candidates) const {
    candidates.Read([&](int expert) { return logits(token, expert); });
    if (uses_sigmoid)
      return candidates.ForEach([](float& x) { x = 1 / (1 + expf(-x)); });
    float largest = -kInfinity;
    candidates.ForEach([&](float logit) { largest = Max(largest, logit); });
    largest = team::Largest(largest);
    float total = 0;
    candidates.ForEach([&](float& x) {
      x = expf(x - largest);
      total += x;
    });
    const float share = 1 / team::Sum(total);
    candidates.ForEach([&](float& x) { x *= share; });
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    const bool is_routed = !(is_padding && is_padding(token));
    Candidates<kMost> candidates(experts);
    Score(token, candidates);
    candidates.Choose(chosen, [&](int expert, float& score) {
      score = score == score ? score : 0;
      return score + (bias ? bias(expert) : 0);
    });
    const float sum = candidates.SumOfChosen();
    const float divisor = renormalizes && sum > 0 ? sum : 1;
    candidates.ForEachChosen([&](int expert, float score, int place) {
      weights.Store(score / divisor * factor, token, place);
      ids.Store(is_routed ? expert : -1, token, place);
      if (sources) sources.Store(place * tokens + token, token, place);
    });
  }

  Typed<T, 2> logits;
  Typed<float, 1> bias;
  Strided<bool, TypeList<bool, uint8_t>, 1> is_padding;
  bool uses_sigmoid;
  bool renormalizes;
  float factor;
  Typed<float, 2> weights;
  Integers<2> ids;
  Typed<int32_t, 2, int64_t> sources;
  int64_t tokens;
  int experts;
  int chosen;
};

}  // namespace

void Route(const Context& context, const Routing& routing) {
  VisitScores(routing.logits, [&](auto type, auto most) {
    const RouteToken<decltype(type), most> task{
        routing.logits,
        routing.bias,
        routing.is_padding,
        routing.uses_sigmoid,
        routing.renormalizes,
        routing.factor,
        routing.weights,
        routing.ids,
        routing.sources,
        Extent(routing.logits, 0),
        static_cast<int>(routing.logits.size(1)),
        static_cast<int>(routing.weights.size(1))};
    ForEachRow(context, task.tokens, int64_t{task.experts} * task.chosen, task);
  });
}

}  // namespace infini::ops::shared
