// A stand-in for MetaX's flash-attn 2.6: its exact ABI, its layout of results
// and its limits, over plain attention on any device. One function has the
// parameters of MetaX's stack 3, and the other those of stack 2.

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <cmath>

namespace {

using at::Tensor;
using Maybe = std::optional<Tensor>;
using MaybeConst = std::optional<const Tensor>;

struct Scoring {
  float scale;
  bool causal;
  int left;
  int right;
  float softcap;
};

int64_t At(const Tensor& vector, int64_t i) {
  return vector[i].item<int64_t>();
}

// One sequence: gives [queries, heads, size] and [heads, queries].
std::pair<Tensor, Tensor> Attend(const Tensor& q, const Tensor& k,
                                 const Tensor& v, const Scoring& scoring,
                                 const Maybe& slopes, int64_t batch) {
  const auto by_head = [&](const Tensor& x) {
    return x.to(at::kDouble)
        .repeat_interleave(q.size(1) / x.size(1), 1)
        .transpose(0, 1);
  };
  Tensor scores = by_head(q).matmul(by_head(k).mT()).mul(scoring.scale);
  if (scoring.softcap > 0)
    scores = scores.div(scoring.softcap).tanh().mul(scoring.softcap);
  const Tensor ahead = at::arange(k.size(0))
                           .sub(at::arange(q.size(0)).unsqueeze(1))
                           .add(q.size(0) - k.size(0))
                           .to(q.device());
  if (slopes)
    scores = scores.sub((slopes->dim() == 2 ? (*slopes)[batch] : *slopes)
                            .view({-1, 1, 1})
                            .mul(ahead.abs()));
  const int right = scoring.causal ? 0 : scoring.right;
  if (scoring.left >= 0)
    scores = scores.masked_fill(ahead.lt(-scoring.left), -INFINITY);
  if (right >= 0) scores = scores.masked_fill(ahead.gt(right), -INFINITY);
  const Tensor out = scores.softmax(-1).nan_to_num().matmul(by_head(v));
  return {out.transpose(0, 1).to(q.scalar_type()),
          scores.logsumexp(-1).to(at::kFloat)};
}

// The first `count` tokens of a row of pages.
Tensor Paged(const Tensor& cache, const Tensor& pages, int64_t count) {
  TORCH_CHECK(cache.size(1) % 256 == 0,
              "the page size must be a multiple of 256");
  return cache
      .index_select(
          0, pages.slice(0, 0, (count + cache.size(1) - 1) / cache.size(1)))
      .flatten(0, 1)
      .slice(0, 0, count);
}

}  // namespace

std::vector<Tensor> mha_varlen_fwd(
    Tensor& q, const Tensor& k, const Tensor& v, Maybe& /*out*/,
    const Tensor& query_offsets, const Tensor& key_offsets, Maybe& /*used*/,
    MaybeConst& /*pads*/, Maybe& table, Maybe& slopes, int /*max_queries*/,
    int /*max_keys*/, float /*dropout*/, float scale, bool /*zero*/,
    bool causal, int left, int right, float softcap, bool /*return_softmax*/,
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the ABI.
    std::optional<at::Generator> /*generator*/, Maybe& sinks) {
  TORCH_CHECK(!sinks, "the last argument must be empty");
  std::vector<Tensor> outs;
  std::vector<Tensor> lses;
  for (int64_t b = 0; b + 1 < query_offsets.size(0); ++b) {
    const int64_t first = At(key_offsets, b);
    const int64_t end = At(key_offsets, b + 1);
    const auto keys = [&](const Tensor& x) {
      return table ? Paged(x, (*table)[b], end - first)
                   : x.slice(0, first, end);
    };
    const auto [out, lse] = Attend(
        q.slice(0, At(query_offsets, b), At(query_offsets, b + 1)), keys(k),
        keys(v), {scale, causal, left, right, softcap}, slopes, b);
    outs.push_back(out);
    lses.push_back(lse);
  }
  const Tensor out = at::cat(outs);
  return {out, q, k, v, out, at::cat(lses, 1), {}, {}};
}

std::vector<Tensor> mha_fwd_kvcache(
    Tensor& q, const Tensor& k_cache, const Tensor& v_cache, MaybeConst& k,
    MaybeConst& v, MaybeConst& lengths, MaybeConst& cosines, MaybeConst& sines,
    MaybeConst& rows, MaybeConst& pads, Maybe& table, Maybe& slopes, Maybe& out,
    float scale, bool causal, int left, int right, float softcap,
    bool interleaved, int splits) {
  TORCH_CHECK(!out && splits <= 128, "an argument is out of its limits");
  const int64_t capacity = k_cache.size(1) * (table ? table->size(1) : 1);
  TORCH_CHECK(!cosines || cosines->size(0) >= capacity,
              "the rotary table is shorter than the cache");
  TORCH_CHECK(!k || q.size(1) <= capacity,
              "there are more queries than the cache has positions");
  const auto turned = [&](const Tensor& x, int64_t first, int64_t count) {
    if (!cosines) return x;
    const Tensor cosine =
        cosines->narrow(0, first, count).unsqueeze(1).to(at::kDouble);
    const Tensor sine =
        sines->narrow(0, first, count).unsqueeze(1).to(at::kDouble);
    Tensor result = x.to(at::kDouble);
    const Tensor pairs = result.narrow(2, 0, 2 * cosine.size(2));
    const auto halves =
        interleaved ? pairs.unflatten(2, {-1, 2}).unbind(3) : pairs.chunk(2, 2);
    const Tensor front = halves[0].mul(cosine).sub(halves[1].mul(sine));
    halves[1].mul_(cosine).add_(halves[0].mul(sine));
    halves[0].copy_(front);
    return result.to(x.scalar_type());
  };
  std::vector<Tensor> outs;
  std::vector<Tensor> lses;
  for (int64_t b = 0; b < q.size(0); ++b) {
    const int64_t row = rows ? At(*rows, b) : b;
    const int64_t size = k_cache.size(1);
    const int64_t cached = lengths ? At(*lengths, b) : capacity;
    const int64_t appended = k ? k->size(1) : 0;
    for (int64_t i = 0; i < appended; ++i) {
      const int64_t outer = table ? At((*table)[b], (cached + i) / size) : row;
      k_cache[outer][(cached + i) % size].copy_(
          turned((*k)[b], cached, appended)[i]);
      v_cache[outer][(cached + i) % size].copy_((*v)[b][i]);
    }
    const auto keys = [&](const Tensor& x) {
      return table
                 ? Paged(x, (*table)[b], cached + appended)
                 : x[row].slice(0, pads ? At(*pads, b) : 0, cached + appended);
    };
    const Tensor queries =
        turned(q[b], cached, causal || left >= 0 || right >= 0 ? q.size(1) : 1);
    const auto [result, lse] =
        Attend(queries, keys(k_cache), keys(v_cache),
               {scale, causal, left, right, softcap}, slopes, b);
    outs.push_back(result);
    lses.push_back(lse);
  }
  q.reset();  // The real one reassigns it too.
  return {at::stack(outs), at::stack(lses)};
}
