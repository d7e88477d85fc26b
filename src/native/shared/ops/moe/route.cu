// A team takes each token, and finds its experts one after another. The workers
// take turns to store them. Bound by the latency of those searches.

#include "native/shared/ops/moe/candidates.cuh"
#include "native/shared/ops/moe/route.h"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

struct RouteToken {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    Candidates candidates(experts);
    float largest = -kInfinity;
    candidates.ForEach([&](int expert, float& logit) {
      logit = logits(token, expert);
      largest = Max(largest, logit);
    });
    float total = 0;
    if (!uses_sigmoid) {
      largest = team::Largest(largest);
      candidates.ForEach(
          [&](int /*expert*/, float logit) { total += expf(logit - largest); });
      total = team::Sum(total);
    }
    const auto score_of = [&](float logit) {
      const float score =
          uses_sigmoid ? 1 / (1 + expf(-logit)) : expf(logit - largest) / total;
      return score == score ? score : 0;
    };
    candidates.ForEach([&](int expert, float& number) {
      number = score_of(number) + (bias ? bias(expert) : 0);
    });

    // The ids wait in the output, until all are known.
    Rank rank = kAboveAll;
    for (int place = 0; place < chosen; ++place) {
      rank = candidates.BestBelow(rank);
      if (place % team::kSize == team::Lane())
        ids.Store(TokenOf(rank), token, place);
    }
    float sum = 0;
    for (int place = team::Lane(); place < chosen; place += team::kSize)
      sum += score_of(logits(token, ids(token, place)));
    sum = team::Sum(sum);
    const float scale = renormalizes && sum > 0 ? sum : 1;
    for (int place = team::Lane(); place < chosen; place += team::kSize) {
      weights.Store(score_of(logits(token, ids(token, place))) / scale * factor,
                    token, place);
      if (is_padding && is_padding(token)) ids.Store(-1, token, place);
      if (sources) sources.Store(place * tokens + token, token, place);
    }
  }

  Floats<2> logits;
  Floats<1> bias;
  Strided<bool, TypeList<bool, uint8_t>, 1> is_padding;
  bool uses_sigmoid;
  bool renormalizes;
  float factor;
  Floats<2> weights;
  Integers<2> ids;
  Integers<2> sources;
  int64_t tokens;
  int experts;
  int chosen;
};

}  // namespace

void Route(const Context& context, const Routing& routing) {
  const RouteToken task{routing.logits,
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
}

}  // namespace infini::ops::shared
