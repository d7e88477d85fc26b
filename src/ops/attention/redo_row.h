#ifndef INFINI_OPS_OPS_ATTENTION_REDO_ROW_H_
#define INFINI_OPS_OPS_ATTENTION_REDO_ROW_H_

// Attention for one row that is not sound: a key at a time, reading only the
// keys that it sees. A team's lanes share the channels. Bound by latency.

#include <cmath>

#include "ops/attention/attention.h"
#include "ops/attention/soundness.h"

namespace infini::ops {

// Nothing may have been stored in the row's output, which may be its query.
// `sum_lanes` gives every lane the sum of what the `kLanes` pass it.
template <typename T, typename Cache, typename Coverage, int kLanes,
          typename SumLanes>
INFINI_OPS_HOST_DEVICE void RedoRow(const Attention& attention,
                                    const Sequence& sequence, int query,
                                    int head, int lane, SumLanes sum_lanes) {
  using Wide = WidestFloat;
  constexpr int kOwnChannels = CeilDiv(Coverage::kWidestKey, kLanes);
  const auto for_own_channels = [&](int size, auto body) {
    INFINI_OPS_UNROLL
    for (int own = 0; own < kOwnChannels; ++own) {
      const int channel = own * kLanes + lane;
      if (channel < size) body(own, channel);
    }
  };
  const int kv_head = head / attention.group();
  const T* const q = attention.RowOf<T>(attention.q, sequence, query, head);
  const Wide scale = Wide{attention.scale} * attention.k_scales[kv_head];
  const Wide cap = attention.given_softcap;
  const Wide slope = attention.SlopeOf(sequence.batch, head);
  const KeyRange visible = attention.VisibleKeys(sequence, query);

  Wide largest = -kInfinity;
  Wide total = 0;
  Wide sums[kOwnChannels] = {};
  INFINI_OPS_NO_UNROLL
  for (int key = visible.begin; key < visible.end; ++key) {
    const KeyPlace place = attention.PlaceOf(sequence, key);
    if (!attention.Exists(place)) continue;
    if (attention.TreeHides(sequence, query, key)) continue;
    const auto* k = attention.k.At<Cache>(place.outer, place.token, kv_head);
    const auto* v = attention.v.At<Cache>(place.outer, place.token, kv_head);
    Wide score = 0;
    for_own_channels(attention.head_size, [&](int /*own*/, int channel) {
      score += Convert<Wide>(q[channel]) * Convert<Wide>(k[channel]);
    });
    score = sum_lanes(score) * scale;
    if (cap > 0) score = cap * std::tanh(score / cap);
    const int distance = sequence.PositionOf(query) - key;
    score -= slope * static_cast<Wide>(Max(distance, -distance));
    if (score == -kInfinity) continue;

    const Wide peak = Max(largest, score);
    const Wide decay = std::exp(static_cast<float>(largest - peak));
    const Wide weight = std::exp(static_cast<float>(score - peak));
    largest = peak;
    total = total * decay + weight;
    for_own_channels(attention.value_size, [&](int own, int channel) {
      sums[own] = sums[own] * decay + weight * Convert<Wide>(v[channel]);
    });
    if (!(total > 0)) break;  // A NaN score has made the whole row NaN.
  }

  if (attention.sinks) {
    const Wide decay = AddSink<Wide>(attention.sinks[head], largest, total);
    for_own_channels(attention.value_size,
                     [&](int own, int /*channel*/) { sums[own] *= decay; });
  }
  const Wide factor = total == 0 ? 0 : attention.v_scales[kv_head] / total;
  T* const out = attention.RowOf<T>(attention.out, sequence, query, head);
  for_own_channels(attention.value_size, [&](int own, int channel) {
    out[channel] = Convert<T>(sums[own] * factor);
  });
  if (attention.lse.data == nullptr || lane != 0) return;
  *attention.RowOf<float>(attention.lse, sequence, query, head) =
      total == 0
          ? kInfinity
          : static_cast<float>(largest) + std::log(static_cast<float>(total));
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_REDO_ROW_H_
