// Flash attention where that takes the call, and otherwise matrix products.

#include "core/element_types.h"
#include "core/trace.h"
#include "core/views.h"
#include "native/shared/ops/attention/unfused.h"
#include "ops/attention/attention.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

// From [..., heads, tokens, size] to [batch, tokens, heads, size].
Tensor ByToken(Tensor tensor) {
  while (tensor.ndim() < 4) tensor = Unsqueeze(tensor, 0);
  return SwapDims(tensor, 1, 2);
}

bool TryFlash(const Context& context,
              const ScaledDotProductAttentionArgs& args) {
  const bool is_on_cpu = context.device.type() == Device::Type::kCpu;
  if (args.attn_mask || args.out.ndim() > 4 ||
      !(is_on_cpu || Contains(HalfTypes{}, args.out.dtype())))
    return false;
  const Tensor q = ByToken(args.query);
  const Tensor k = ByToken(args.key);
  const Tensor v = ByToken(args.value);
  const Tensor out = ByToken(args.out);
  const auto fits = [](const Tensor& tensor) {
    return tensor.stride(-1) == 1 && InRange(Numel(tensor) - 1, kMaxTokens);
  };
  if (q.shape() != out.shape() || k.shape() != v.shape() ||
      k.size(0) != q.size(0) || q.size(3) > kMaxHeadSize || !fits(q) ||
      !fits(k) || !fits(v) || !fits(out)) {
    return false;
  }
  // Flash aligns masks at the bottom right. No query sees keys past the last
  // query, and where queries are more, a window makes up the difference.
  const int64_t queries = Extent(q, 1);
  const int64_t keys =
      args.is_causal ? Min(queries, Extent(k, 1)) : Extent(k, 1);
  const int64_t window[] = {-1, args.is_causal ? queries - keys : -1};
  const std::optional<Tensor> none;
  Run(context,
      FlashAttnWithKvcacheArgs{
          q,     k,    v,    none,       none,  none,   none, keys,  none,
          none,  none, none, args.scale, false, window, 0,    false, 0,
          false, none, none, "auto",     false, none,   none, out,   none});
  return true;
}

}  // namespace

void ScaledDotProductAttention(const Context& context,
                               const ScaledDotProductAttentionArgs& args) {
  if (args.dropout_p != 0 || args.out.dtype() == DataType::kFloat64) {
    FailUnsupported("dropout and float64 need slot 1, which is ATen's");
  }
  if (TryFlash(context, args)) return;
  TraceKernel("attention, unfused");
  AttendUnfused(context, args);
}

}  // namespace infini::ops::shared
