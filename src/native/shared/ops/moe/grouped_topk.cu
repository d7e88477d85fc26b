// A team takes each token. A worker scores each group, and then all find the
// best groups and the best experts, one after another. Bound by the latency of
// those searches.

#include "infini/ops/operators/grouped_topk.h"
#include "native/shared/ops/moe/candidates.cuh"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

template <typename T>
struct RouteInGroups {
  static INFINI_OPS_HOST_DEVICE float Rounded(float x) {
    return Convert<float>(Convert<T>(x));
  }

  INFINI_OPS_HOST_DEVICE float ScoreOf(int64_t token, int64_t expert) const {
    const float x = inputs(token, expert);
    return uses_sigmoid ? Rounded(tanhf(x / 2) / 2 + 0.5F) : x;
  }

  INFINI_OPS_HOST_DEVICE float BiasedScoreOf(int64_t token, int expert) const {
    return Rounded(ScoreOf(token, expert) + Rounded(bias(expert)));
  }

  INFINI_OPS_HOST_DEVICE float GroupScoreOf(int64_t token, int group) const {
    float best = -kInfinity;
    float second = -kInfinity;
    for (int i = 0; i < group_size; ++i) {
      const float score =
          CleanLogit(BiasedScoreOf(token, group * group_size + i));
      second = Max(second, Min(best, score));
      best = Max(best, score);
    }
    return Rounded(best + second);
  }

  // Marks the best groups, and returns whether the last of them has a score.
  INFINI_OPS_HOST_DEVICE bool ChooseGroups(int64_t token,
                                           uint32_t* marks) const {
    Candidates candidates(groups);
    candidates.ForEach(
        [&](int group, float& score) { score = GroupScoreOf(token, group); });
    for (int word = 0; word < CeilDiv(groups, 32); ++word) marks[word] = 0;
    Rank rank = kAboveAll;
    for (int i = 0; i < chosen_groups; ++i) {
      rank = candidates.BestBelow(rank);
      marks[TokenOf(rank) / 32] |= 1U << TokenOf(rank) % 32;
    }
    return LogitOf(rank) > -kInfinity;
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    uint32_t marks[kMostExperts / 2 / 32];
    if (!ChooseGroups(token, marks)) {
      for (int place = team::Lane(); place < chosen; place += team::kSize) {
        ids.Store(place, token, place);
        values.Store(1.0F / chosen, token, place);
      }
      return;
    }
    Candidates candidates(groups * group_size);
    candidates.ForEach([&](int expert, float& score) {
      const int group = expert / group_size;
      const bool counts = (marks[group / 32] >> group % 32 & 1) != 0 &&
                          fabsf(inputs(token, expert)) < kInfinity;
      score = counts ? BiasedScoreOf(token, expert) : -kInfinity;
    });
    Rank rank = kAboveAll;
    for (int place = 0; place < chosen; ++place) {
      rank = candidates.BestBelow(rank);
      if (place % team::kSize == team::Lane())
        ids.Store(TokenOf(rank), token, place);
    }
    float sum = 0;
    for (int place = team::Lane(); place < chosen; place += team::kSize)
      sum += ScoreOf(token, ids(token, place));
    const float scale = factor / (renormalizes ? team::Sum(sum) + 1e-20F : 1);
    for (int place = team::Lane(); place < chosen; place += team::kSize) {
      values.Store(ScoreOf(token, ids(token, place)) * scale, token, place);
    }
  }

  Strided<float, TypeList<T>, 2> inputs;
  Floats<1> bias;
  int groups;
  int group_size;
  int chosen_groups;
  int chosen;
  bool uses_sigmoid;
  bool renormalizes;
  float factor;
  Floats<2> values;
  Integers<2> ids;
};

}  // namespace

void GroupedTopk(const Context& context, const GroupedTopkArgs& args) {
  const auto groups = static_cast<int>(args.num_expert_group);
  const auto experts = static_cast<int>(args.scores.size(1));
  VisitType(FloatTypes{}, args.scores.dtype(), [&](auto type) {
    const RouteInGroups<decltype(type)> task{
        args.scores,
        args.bias,
        groups,
        experts / groups,
        static_cast<int>(args.topk_group),
        static_cast<int>(args.topk),
        args.scoring_func == 1,
        args.renormalize,
        static_cast<float>(args.routed_scaling_factor),
        args.topk_values,
        args.topk_indices};
    ForEachRow(context, Extent(args.scores, 0), experts * args.topk, task);
  });
}

}  // namespace infini::ops::shared
