// The draw that ops/sampling/sampling.h defines, by sorting.

#include <array>

#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "ops/checks.h"
#include "ops/sampling/sampling.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

namespace {

// `Philox` on 32-bit words that are held in int64, as a fraction of 2^64.
at::Tensor Fractions(const at::Tensor& seed, const at::Tensor& draws) {
  const auto low = [](const at::Tensor& x) {
    return x.bitwise_and(int64_t{0xffffffff});
  };
  const auto high = [&](const at::Tensor& x) {
    return low(x.bitwise_right_shift(32));
  };
  std::array key{low(seed), high(seed)};
  std::array x{low(draws), high(draws), draws.mul(0), draws.mul(0)};
  for (int round = 0; round < 10; ++round) {
    const at::Tensor first = x[0].mul(int64_t{0xD2511F53});
    const at::Tensor second = x[2].mul(int64_t{0xCD9E8D57});
    x = {high(second).bitwise_xor(x[1]).bitwise_xor(key[0]), low(second),
         high(first).bitwise_xor(x[3]).bitwise_xor(key[1]), low(first)};
    key = {low(key[0].add(int64_t{0x9E3779B9})),
           low(key[1].add(int64_t{0xBB67AE85}))};
  }
  return x[0].to(at::kDouble).mul_(0x1p-32).add_(x[1]).mul_(0x1p-32);
}

// A parameter as a column, with an entry for each of `rows`.
template <typename T>
at::Tensor Column(const std::optional<Tensor>& given, T constant,
                  const at::Tensor& rows) {
  const at::TensorOptions options =
      rows.options().dtype(c10::CppTypeToScalarType<T>::value);
  if (!given) return rows.new_full({1, 1}, constant, options);
  const at::Tensor values = ToTorch(*given).flatten();
  if (values.numel() == 1 && values.is_cpu())
    return rows.new_full({1, 1}, values.item(), options);
  const at::Tensor moved = values.to(options, true);
  return (values.numel() == 1 ? moved : moved.index_select(0, rows))
      .unsqueeze(1);
}

}  // namespace

void TopKTopPSamplingFromLogits(const Context& context,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  const Sampling sampling(args);
  if (IsOnCpu(context) && args.indices)
    rules::RequireIndicesWithin("indices", *args.indices, 0, sampling.rows);
  const at::Tensor out = ToTorch(args.out);
  const at::Tensor outputs = Counting(sampling.outputs, out);
  const at::Tensor named = ToTorch(args.indices).value_or(outputs);
  const at::Tensor rows = Clamped(named, sampling.rows);
  const at::Tensor logits =
      ToTorch(args.logits).index_select(0, rows).to(at::kFloat);
  at::Tensor fails = Within(named, sampling.rows).logical_not_();
  if (args.check_nan) {
    fails.logical_or_(logits.isnan().any(1));
    Require(!IsOnCpu(context) || !fails.any().item<bool>(),
            "`logits` must hold no NaN");
  }

  const at::Tensor heat =
      Column(args.temperature.tensor, sampling.temperature.constant, rows);
  const at::Tensor k =
      Column(args.top_k, int64_t{0}, rows).where(heat.gt(0), 1);
  const at::Tensor p = Column(args.top_p, 1.0, rows);
  const auto [ranked, tokens] = logits.masked_fill(logits.isnan(), -kInfinity)
                                    .sort(Optional<bool>(true), 1, true);
  const at::Tensor best = ranked.narrow(1, 0, 1);
  const at::Tensor shares = ranked.sub(best)
                                .div_(heat.to(at::kFloat))
                                .exp_()
                                .nan_to_num_(0)
                                .masked_fill_(ranked.eq(best), 1);
  const at::Tensor masses = shares.mul(0x1p32).to(at::kLong);
  at::Tensor kept = masses.masked_fill(
      Counting(sampling.vocabulary, out).ge(k).logical_and_(k.gt(0)), 0);
  const at::Tensor quota =
      (sampling.joint ? masses : kept).sum(1, true).mul(p).ceil_();
  kept.masked_fill_(kept.cumsum(1).sub_(kept).ge(quota).logical_and_(
                        p.gt(0).logical_and_(p.lt(1))),
                    0);

  const at::Tensor walked = kept.scatter(1, tokens, kept).cumsum_(1);
  const at::Tensor total = walked.narrow(1, -1, 1);
  const at::Tensor draws =
      Column(args.offset.tensor, sampling.draws.offset.constant, rows)
          .add(outputs.unsqueeze(1));
  const at::Tensor fractions = Fractions(
      Column(args.seed.tensor, sampling.draws.seed.constant, rows), draws);
  const at::Tensor points =
      fractions.mul(total).to(at::kLong).minimum(total.sub(1));
  out.copy_(walked.le(points).sum(1).masked_fill_(fails, -1));
}

}  // namespace infini::ops::aten
