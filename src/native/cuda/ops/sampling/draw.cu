// The kernel after the survey; see `survey.h`. A draw walks the masses of the
// stretches, and then those of one stretch's tokens, unless a list has all the
// tokens that are kept. A block takes each row, or for `Method::kBins` several
// do. Bound by latency; see `block.cuh`.

#include "native/cuda/ops/sampling/draw.h"

#include "native/cuda/ops/sampling/filtering.cuh"

namespace infini::ops::cuda {

namespace {

// Each way to draw gives its token to one thread, and this to the others.
constexpr int kNoToken = -1;

__device__ int ForOneThread(uint32_t token) {
  return threadIdx.x == 0 ? static_cast<int>(token) : kNoToken;
}

// The token of a stretch at which the running sum of `mass_of(logit, token)`,
// once `scaled`, reaches the quota.
template <typename MassOf, typename Scale>
__device__ int WalkStretch(const FloatRun& logits, Crossing stretch,
                           MassOf mass_of, Scale scaled) {
  const int first = stretch.place * kStretch + threadIdx.x * kQuad;
  Quad quads[1];
  logits.Fetch(quads, [&](int /*i*/) {
    return threadIdx.x * kQuad < kStretch ? first : logits.size();
  });
  uint32_t masses[kQuad];
  uint64_t sum = 0;
#pragma unroll
  for (int i = 0; i < kQuad; ++i) {
    masses[i] = mass_of(CleanLogit(quads[0][i]), first + i);
    sum += masses[i];
  }
  uint64_t through = ScanBlock(sum).earlier;
  if (scaled(through) >= stretch.quota || scaled(through + sum) < stretch.quota)
    return kNoToken;
  int token = first;
#pragma unroll
  for (int i = 0; i < kQuad - 1; ++i) {
    through += masses[i];
    token += scaled(through) < stretch.quota;
  }
  return token;
}

__device__ int DrawUnfiltered(const RowSummary& row, const Tokens& tokens,
                              uint64_t bits) {
  const Filter& filter = tokens.filter;
  const bool is_long = row.stretch_count > kBins;
  const uint64_t row_mass = is_long ? row.TotalMass(filter, tokens.best) : 0;
  Crossing stretch{-1, 0};
  for (int first = 0; !stretch.exists(); first += kBins) {
    const int own = first + 2 * threadIdx.x;
    stretch = WalkPairs(
        row.MassOf(own, filter, tokens.best),
        row.MassOf(own + 1, filter, tokens.best), [&](uint64_t total) {
          if (first > 0) return stretch.quota;
          return PointWithin(is_long ? row_mass : total, bits) + 1;
        });
    if (stretch.exists()) stretch.place += first;
  }
  const float peak = row.stretches[stretch.place].peak;
  const uint32_t of_peak = filter.MassOf(peak, tokens.best);
  return WalkStretch(
      tokens.logits, stretch,
      [&](float logit, int /*token*/) { return filter.MassOf(logit, peak); },
      [&](uint64_t sum) { return Scaled(sum, of_peak); });
}

// Both filters and the draw, among as few tokens as `Finalists` holds.
__device__ int DrawAmongFew(const Tokens& tokens, uint64_t row_mass,
                            uint64_t bits) {
  // Above the masses, so that one sum has both.
  constexpr uint64_t kOne = uint64_t{1} << 48;
  const Filter& filter = tokens.filter;
  Finalists& finalists = Finalists::Shared();
  const bool leads = Finalists::LeadsTeam() && Finalists::Place() < tokens.size;
  const Rank rank = Tokens::SharedList()[Finalists::Place()];
  uint64_t mass = tokens.MassOf(rank);
  if (leads) finalists.items[Finalists::Place()] = {rank, kOne + mass};
  __syncthreads();
  const uint64_t above = finalists.Weigh(rank, tokens.size).above;
  const int64_t count = Min<int64_t>(filter.k, tokens.size);
  if (leads && above / kOne == count - 1) {
    finalists.result =
        filter.has_top_p()
            ? filter.Quota(row_mass > 0 ? row_mass : above % kOne + mass)
            : UINT64_MAX;
  }
  __syncthreads();
  if (above / kOne >= count || above % kOne >= finalists.result) mass = 0;
  const auto key = static_cast<uint32_t>(rank);
  if (leads) finalists.items[Finalists::Place()] = {key, mass};
  __syncthreads();
  const auto [earlier, total] = finalists.Weigh(key, tokens.size);
  return leads && PointWithin(total, bits) - earlier < mass
             ? static_cast<int>(TokenOf(rank))
             : kNoToken;
}

struct StretchTally {
  __device__ void operator()(uint32_t token, uint32_t mass) const {
    tallies.Add(token / kStretch, mass);
  }

  Tallies& tallies;
};

__device__ int DrawAboveBound(const Tokens& band, const PairMasses& masses,
                              uint64_t bits) {
  Tallies& in_band = Tallies::Cleared();
  __syncthreads();
  AddMasses(band, StretchTally{in_band});
  __syncthreads();
  const Crossing stretch =
      WalkPairs(masses.pair[0].above_band + in_band.Own(0),
                masses.pair[1].above_band + in_band.Own(1),
                [&](uint64_t total) { return PointWithin(total, bits) + 1; });
  const Rank bound = BoundOfBand(band);
  return WalkStretch(
      band.logits, stretch,
      [&](float logit, int token) {
        return RankOf(logit, token) >= bound
                   ? band.filter.MassOf(logit, band.best)
                   : 0;
      },
      [](uint64_t sum) { return sum; });
}

__device__ int DrawFromCandidates(Tokens& tokens, const RowPlan& plan,
                                  bool joint) {
  const uint64_t row_mass =
      joint && plan.filter.has_top_p()
          ? TotalMass({tokens.logits, tokens.filter, tokens.best})
          : 0;
  if (tokens.size <= Finalists::kCapacity && plan.method == Method::kPeaks)
    return DrawAmongFew(tokens, row_mass, plan.bits);
  ApplyFilters(tokens, row_mass);
  return ForOneThread(TokenOf(Select(tokens, {Goal::kDraw, plan.bits})));
}

template <int kBlocksOnEach>
__global__ void __launch_bounds__(kRowThreads, kBlocksOnEach)
    DrawKernel(const INFINI_OPS_GRID_CONSTANT Sampling sampling,
               const INFINI_OPS_GRID_CONSTANT Survey survey, int parts) {
  const Part part = Part::Own(parts);
  const Row& row =
      Row::Open(survey, part.output, [] { AwaitEarlierKernels(); });
  const RowPlan& plan = row.plan;
  if (!(row.best > -kInfinity)) {
    if (part.index > 0 || threadIdx.x > 0) return;
    const bool is_refused = row.best != row.best;
    return sampling.Store(
        part.output,
        is_refused ? -1 : sampling.FromEmptyRow(plan.filter, plan.bits));
  }
  if (part.index > 0 && plan.method != Method::kBins) return;
  Tokens tokens{plan.logits, plan.filter, row.best};
  int token = kNoToken;
  if (plan.method == Method::kSums) {
    token = DrawUnfiltered(row.summary, tokens, plan.bits);
  } else if (plan.filter.k == 1) {
    token = ForOneThread(FindFirstBest(row.summary, tokens));
  } else {
    FindCandidates(
        row, part, tokens,
        [&] { token = DrawFromCandidates(tokens, plan, sampling.joint); },
        [&](const PairMasses& masses) {
          token = DrawAboveBound(tokens, masses, plan.bits);
        });
  }
  if (token != kNoToken) sampling.Store(part.output, token);
}

}  // namespace

void DrawTokens(const Context& context, const Sampling& sampling,
                const Survey& survey) {
  const int parts = PartsFor(context, survey, sampling.outputs);
  // Two blocks slow each other, but that is better than a second wave.
  const int on_each = sampling.outputs <= MultiprocessorCount(context) ? 1 : 2;
  VisitConstant<1, 2>(on_each, [&](auto blocks) {
    Launch<DrawKernel<blocks>>(context, {sampling.outputs * parts, kRowThreads},
                               sampling, survey, parts);
  });
}

}  // namespace infini::ops::cuda
