// Only a request's first rejected draft has its rows read. Teams add up their
// stretches, as whole numbers, so that every device draws alike. Then a team
// for each request walks those sums, and the one stretch that holds the draw.

#include "infini/ops/operators/rejection_sample.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "ops/sampling/draws.h"

namespace infini::ops::shared {

namespace {

constexpr int kStretch = 512;

// A request's drafts, and how many of the first were accepted.
struct Chain {
  INFINI_OPS_HOST_DEVICE int64_t rejected() const { return first + accepted; }

  int64_t first;
  int64_t count;
  int64_t accepted;
};

// Where the target is nowhere above the draft, the draw is from the target.
enum Source { kExcess, kTarget, kSources };

class Verifier {
 public:
  Verifier(const RejectionSampleArgs& args, const Tensor& sums)
      : drafts_(args.draft_tokens),
        ends_(args.cu_num_draft_tokens),
        bonuses_(args.bonus_tokens),
        target_(args.target_probs),
        draft_(args.draft_probs),
        draws_(args.seed, args.offset),
        draft_count_(Extent(args.target_probs, 0)),
        vocabulary_(Extent(args.target_probs, 1)),
        max_drafts_(args.max_drafts),
        stretches_(Extent(sums, 2)),
        sums_(sums.data<uint64_t>()),
        out_(args.out) {}

  INFINI_OPS_HOST_DEVICE void AddUp(int64_t item) const {
    const int64_t stretch = TakeLast(item, stretches_);
    const Chain chain = ChainOf(item);
    if (chain.accepted == chain.count) return;
    for (const Source source : {kExcess, kTarget}) {
      const uint64_t sum = SumOf(kStretch, [&](int64_t i) {
        return MassOf(chain.rejected(), stretch * kStretch + i, source);
      });
      if (team::Lane() == 0) SumsOf(item, source)[stretch] = sum;
    }
  }

  INFINI_OPS_HOST_DEVICE void Emit(int64_t request) const {
    const Chain chain = ChainOf(request);
    const int64_t last = chain.accepted == chain.count
                             ? bonuses_[request]
                             : Replacement(request, chain);
    for (int64_t i = team::Lane(); i <= max_drafts_; i += team::kSize) {
      out_.Store(i < chain.accepted    ? drafts_[chain.first + i]
                 : i == chain.accepted ? last
                                       : -1,
                 request, i);
    }
  }

 private:
  template <typename MassAt>
  static INFINI_OPS_HOST_DEVICE uint64_t SumOf(int64_t count, MassAt mass_at) {
    uint64_t sum = 0;
    for (int64_t i = team::Lane(); i < count; i += team::kSize)
      sum += mass_at(i);
    return team::Sum(sum);
  }

  // The item that holds `point`, which becomes a point within that item.
  template <typename MassAt>
  static INFINI_OPS_HOST_DEVICE int64_t Walk(uint64_t& point, MassAt mass_at) {
    int64_t item = 0;
    for (;; item += team::kSize) {
      const uint64_t mass = team::Sum(mass_at(item + team::Lane()));
      if (point < mass) break;
      point -= mass;
    }
    for (; point >= mass_at(item); ++item) point -= mass_at(item);
    return item;
  }

  INFINI_OPS_HOST_DEVICE float DraftShare(int64_t draft, int64_t token) const {
    if (draft_) return draft_(draft, token);
    return token == drafts_[draft] ? 1 : 0;
  }

  INFINI_OPS_HOST_DEVICE Chain ChainOf(int64_t request) const {
    const int64_t first =
        Clamp<int64_t>(request == 0 ? 0 : ends_[request - 1], 0, draft_count_);
    const int64_t end =
        Clamp(ends_[request], first, Min(first + max_drafts_, draft_count_));
    Chain chain{first, end - first, 0};
    for (; chain.accepted < chain.count; ++chain.accepted) {
      const int64_t draft = chain.rejected();
      const int64_t token = drafts_[draft];
      if (!InRange(token, vocabulary_)) break;
      const uint64_t bits =
          draws_.BitsOf(request, chain.accepted, draft, Purpose::kAcceptance);
      const float uniform = static_cast<float>(bits >> 40) * 0x1p-24F;
      const float share = DraftShare(draft, token);
      if (!(share > 0 && uniform * share < target_(draft, token))) break;
    }
    return chain;
  }

  // A probability of 1 has mass 2^33, so that no row's sum overflows.
  INFINI_OPS_HOST_DEVICE uint64_t MassOf(int64_t draft, int64_t token,
                                         Source source) const {
    if (token >= vocabulary_) return 0;
    const float share = target_(draft, token) -
                        (source == kExcess ? DraftShare(draft, token) : 0);
    return share > 0 ? static_cast<uint64_t>(Min(share, 1.0F) * 0x1p33F) : 0;
  }

  INFINI_OPS_HOST_DEVICE uint64_t* SumsOf(int64_t request,
                                          Source source) const {
    return sums_ + (request * kSources + source) * stretches_;
  }

  INFINI_OPS_HOST_DEVICE int64_t Replacement(int64_t request,
                                             Chain chain) const {
    for (const Source source : {kExcess, kTarget}) {
      const auto sum_at = [&](int64_t stretch) {
        return stretch < stretches_ ? SumsOf(request, source)[stretch] : 0;
      };
      const uint64_t total = SumOf(stretches_, sum_at);
      if (total == 0) continue;
      uint64_t point = PointWithin(
          total, draws_.BitsOf(request, chain.accepted, chain.rejected(),
                               Purpose::kReplacement));
      const int64_t first = Walk(point, sum_at) * kStretch;
      return first + Walk(point, [&](int64_t i) {
               return MassOf(chain.rejected(), first + i, source);
             });
    }
    return -1;
  }

  IndexVector drafts_;
  IndexVector ends_;
  IndexVector bonuses_;
  Floats<2> target_;
  Floats<2> draft_;
  Draws draws_;
  int64_t draft_count_;
  int64_t vocabulary_;
  int64_t max_drafts_;
  int64_t stretches_;
  uint64_t* sums_;
  Integers<2> out_;
};

struct AddingUp : Verifier {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const { AddUp(item); }
};

struct Emitting : Verifier {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t request) const {
    Emit(request);
  }
};

void RequireChains(const RejectionSampleArgs& args) {
  const IndexVector ends(args.cu_num_draft_tokens);
  for (int64_t i = 0, first = 0; i < Extent(args.out, 0); first = ends[i++]) {
    const int64_t most =
        Min(first + args.max_drafts, Extent(args.draft_tokens, 0));
    Require(ends[i] >= first && ends[i] <= most, "`cu_num_draft_tokens` at ", i,
            " must be from ", first, " to ", most,
            ", by `max_drafts` and the size of `draft_tokens`, got ", ends[i]);
  }
}

}  // namespace

void RejectionSample(const Context& context, const RejectionSampleArgs& args) {
  if (context.device.type() == Device::Type::kCpu) RequireChains(args);
  const int64_t requests = Extent(args.out, 0);
  const int64_t stretches = CeilDiv(Extent(args.target_probs, 1), kStretch);
  Temporaries temporaries(context);
  const Verifier verifier(
      args, temporaries.Take({requests, int64_t{kSources}, stretches},
                             DataType::kUInt64));
  ForEachRow(context, requests * stretches, kStretch, AddingUp{verifier});
  ForEachRow(context, requests, kStretch, Emitting{verifier});
}

}  // namespace infini::ops::shared
