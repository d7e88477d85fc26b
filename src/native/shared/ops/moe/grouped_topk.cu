// A team takes each token. A worker scores each group, and then all find the
// best groups and the best experts, one after another. Bound by the latency of
// those searches.

#include "infini/ops/operators/grouped_topk.h"
#include "native/shared/ops/moe/candidates.cuh"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

template <typename T, int kMost>
struct RouteInGroups {
  static INFINI_OPS_HOST_DEVICE float Rounded(float x) {
    return Convert<float>(Convert<T>(x));
  }

  INFINI_OPS_HOST_DEVICE float ScoreOf(int64_t token, int64_t expert) const {
    const float x = inputs(token, expert);
    return uses_sigmoid ? Rounded(tanhf(x / 2) / 2 + 0.5F) : x;
  }

  INFINI_OPS_HOST_DEVICE float Biased(float score, int expert) const {
    return bias ? Rounded(score + Rounded(bias(expert))) : score;
  }

  INFINI_OPS_HOST_DEVICE float GroupScoreOf(int64_t token, int group) const {
    float best = -kInfinity;
    float second = -kInfinity;
    for (int i = 0; i < group_size; ++i) {
      const int expert = group * group_size + i;
      const float score = CleanLogit(Biased(ScoreOf(token, expert), expert));
      second = Max(second, Min(best, score));
      best = Max(best, score);
    }
    return bias ? Rounded(best + second) : best;
  }

  // Marks the best groups, and returns whether all of them have a score.
  INFINI_OPS_HOST_DEVICE bool ChooseGroups(int64_t token,
                                           uint32_t* marks) const {
    Candidates<kMost / 2> candidates(groups);
    for (int word = 0; word < CeilDiv(groups, 32); ++word) marks[word] = 0;
    candidates.Choose(
        chosen_groups,
        [&](int group, float& score) {
          score = CleanLogit(GroupScoreOf(token, group));
          return score;
        },
        [&](int group) { marks[group / 32] |= 1U << group % 32; });
    uint32_t lacks_score = 0;
    candidates.ForEachChosen([&](int /*group*/, float score, int /*place*/) {
      lacks_score |= score == -kInfinity;
    });
    return team::Largest(lacks_score) == 0;
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    uint32_t marks[kMost / 2 / 32];
    if (!ChooseGroups(token, marks)) {
      for (int place = team::Lane(); place < chosen; place += team::kSize) {
        ids.Store(place, token, place);
        values.Store(1.0F / chosen, token, place);
      }
      return;
    }
    Candidates<kMost> candidates(groups * group_size);
    candidates.Choose(chosen, [&](int expert, float& score) {
      score = ScoreOf(token, expert);
      const int group = expert / group_size;
      const bool counts = (marks[group / 32] >> group % 32 & 1) != 0 &&
                          fabsf(inputs(token, expert)) < kInfinity;
      return counts ? Biased(score, expert) : -kInfinity;
    });
    const float scale =
        factor / (renormalizes ? candidates.SumOfChosen() + 1e-20F : 1);
    candidates.ForEachChosen([&](int expert, float score, int place) {
      ids.Store(expert, token, place);
      values.Store(score * scale, token, place);
    });
  }

  Typed<T, 2> inputs;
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

template <typename Args>
void Route(const Context& context, const Args& args, const Floats<1>& bias) {
  const auto groups = static_cast<int>(args.num_expert_group);
  const auto experts = static_cast<int>(args.scores.size(1));
  VisitScores(args.scores, [&](auto type, auto most) {
    const RouteInGroups<decltype(type), most> task{
        args.scores,
        bias,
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

}  // namespace

void GroupedTopk(const Context& context, const GroupedTopkArgs& args) {
  Route(context, args, args.bias);
}

void GroupedTopk(const Context& context, const GroupedTopkArgs2& args) {
  Route(context, args, {});
}

}  // namespace infini::ops::shared
