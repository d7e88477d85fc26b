// The recurrence itself. A team keeps a few rows of one head's state in its
// registers, and its workers divide the key channels. Memory bounds decode, and
// the latency of each token's loads and sums bounds a prompt.

#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "ops/recurrent/delta_rule.h"
#include "ops/recurrent/requests.h"

namespace infini::ops::shared {

namespace {

// Value channels, which share the loads and the norms of a query and a key.
constexpr int kRows = 4;

template <typename T>
struct AdvanceRows {
  // Calls `body(slot, channel)` for each of this worker's key channels.
  template <typename Body>
  INFINI_OPS_HOST_DEVICE void ForEachChannel(const Body& body) const {
    INFINI_OPS_UNROLL
    for (int slot = 0; slot < kMaxDeltaKeySize / team::kSize; ++slot) {
      const int channel = team::Lane() + slot * team::kSize;
      if (channel < key_size) body(slot, channel);
    }
  }

  INFINI_OPS_HOST_DEVICE float Dot(const float* a, const float* b) const {
    float sum = 0;
    ForEachChannel([&](int slot, int) { sum += a[slot] * b[slot]; });
    return team::Sum(sum);
  }

  INFINI_OPS_HOST_DEVICE void Rescale(float* x, float scale) const {
    if (normalizes) scale /= sqrtf(Dot(x, x) + kL2NormEps);
    ForEachChannel([&](int slot, int) { x[slot] *= scale; });
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    constexpr int kSlots = kMaxDeltaKeySize / team::kSize;
    const int64_t first = TakeLast(item, CeilDiv(value_size, kRows)) * kRows;
    const int64_t head = TakeLast(item, heads);
    const int64_t key_head = head / group;
    const Request request = requests[item];
    if (request.is_skipped) return;
    const auto for_each_row = [&](auto body) {
      INFINI_OPS_UNROLL
      for (int row = 0; row < kRows; ++row) {
        if (first + row < value_size) body(row, first + row);
      }
    };

    float state[kRows][kSlots] = {};
    if (request.resumes) {
      for_each_row([&](int row, int64_t value) {
        ForEachChannel([&](int slot, int channel) {
          state[row][slot] = pool(request.source, head, value, channel);
        });
      });
    }
    const int64_t batch = request.batch;
    for (int64_t t = request.first; t < request.first + request.length; ++t) {
      float query[kSlots] = {};
      float key[kSlots] = {};
      float values[kRows] = {};
      ForEachChannel([&](int slot, int channel) {
        query[slot] = q(batch, t, key_head, channel);
        key[slot] = k(batch, t, key_head, channel);
      });
      for_each_row([&](int row, int64_t value) {
        values[row] = v(batch, t, head, value);
      });
      const float decay = expf(g(batch, t, head));
      const float strength = beta(batch, t, head);
      Rescale(query, query_scale);
      Rescale(key, 1);
      for_each_row([&](int row, int64_t value) {
        const float delta =
            strength * (values[row] - decay * Dot(state[row], key));
        ForEachChannel([&](int slot, int) {
          state[row][slot] = decay * state[row][slot] + delta * key[slot];
        });
        const float result = Dot(state[row], query);
        if (team::Lane() == 0) out.Store(result, batch, t, head, value);
      });
    }
    for_each_row([&](int row, int64_t value) {
      ForEachChannel([&](int slot, int channel) {
        final_states.Store(state[row][slot], request.target, head, value,
                           channel);
      });
    });
  }

  Requests requests;
  Typed<T, 4> q;
  Typed<T, 4> k;
  Typed<T, 4> v;
  Floats<3> g;
  Floats<3> beta;
  Floats<4> pool;
  Floats<4> final_states;
  Typed<T, 4> out;
  int64_t heads;
  int64_t group;  // The heads that share a key head.
  int64_t value_size;
  int key_size;
  float query_scale;
  bool normalizes;
};

}  // namespace

void ChunkGatedDeltaRule(const Context& context,
                         const ChunkGatedDeltaRuleArgs& args) {
  const Requests requests(args, args.q, args.initial_state);
  VisitType(FloatTypes{}, args.q.dtype(), [&](auto type) {
    const AdvanceRows<decltype(type)> task{
        requests,
        args.q,
        args.k,
        args.v,
        args.g,
        args.beta,
        args.initial_state,
        args.final_state.value_or(args.initial_state),
        args.out,
        Extent(args.v, 2),
        Extent(args.v, 2) / Extent(args.k, 2),
        Extent(args.v, 3),
        static_cast<int>(args.k.size(3)),
        QueryScaleOf(args),
        args.use_qk_l2norm};
    ForEachRow(context,
               requests.count * task.heads * CeilDiv(task.value_size, kRows),
               task.key_size, task);
  });
}

}  // namespace infini::ops::shared
