#ifndef INFINI_OPS_OPS_ATTENTION_APPEND_H_
#define INFINI_OPS_OPS_ATTENTION_APPEND_H_

// The first step of `flash_attn_with_kvcache` when it is given new keys: store
// them and their values, and turn them and the queries if it is asked to.

#include "ops/attention/attention.h"
#include "ops/attention/token_store.h"

namespace infini::ops {

struct CacheAppend {
  // Turned queries go to the output, and `attention` is set to read them there.
  CacheAppend(const FlashAttnWithKvcacheArgs& args, Attention& attention);

  // Vectors for each sequence: the new keys, then the queries that turn.
  INFINI_OPS_HOST_DEVICE int64_t VectorCount(const Attention& attention) const {
    const int64_t queries = pairs > 0 ? attention.max_queries : 0;
    return int64_t{attention.appended} * attention.kv_heads +
           queries * attention.heads;
  }

  // Does `lane`'s share of one vector, where `lanes` workers share it.
  template <typename T, typename Cache>
  INFINI_OPS_HOST_DEVICE void Move(const Attention& attention, int batch,
                                   int64_t vector, int lane, int lanes) const {
    const Share share{attention.head_size, lane, lanes};
    const int64_t cached = attention.CachedTokens(batch);
    const int64_t keys = int64_t{attention.appended} * attention.kv_heads;
    if (vector >= keys) {
      const int64_t token = (vector - keys) / attention.heads;
      const int64_t head = (vector - keys) % attention.heads;
      return Turn(q.At<T>(batch, token, head),
                  Target<T>{attention.out.At<T>(batch, token, head)},
                  cached + (queries_advance ? token : 0), share);
    }
    const int64_t token = vector / attention.kv_heads;
    const int64_t head = vector % attention.kv_heads;
    Sequence sequence = attention.SequenceAt(batch);
    sequence.first_key = 0;
    if (!InRange(sequence.cache_row, attention.cache_row_count) ||
        !InRange(cached + token, attention.capacity)) {
      return;
    }
    const KeyPlace place =
        attention.PlaceOf(sequence, static_cast<int>(cached + token));
    if (!attention.Exists(place)) return;
    Turn(k.At<T>(batch, token, head),
         Target<Cache>{attention.k.At<Cache>(place.outer, place.token, head),
                       attention.k_scales[head]},
         cached + token, share);
    Copy(v.At<T>(batch, token, head),
         Target<Cache>{attention.v.At<Cache>(place.outer, place.token, head),
                       attention.v_scales[head]},
         0, {attention.value_size, lane, lanes});
  }

  Heads q;
  Heads k;
  Heads v;
  Heads cosines;  // A token for each position.
  Heads sines;
  int64_t positions = 0;
  int pairs = 0;
  bool interleaved;
  bool queries_advance;

 private:
  struct Share {
    int size;
    int lane;
    int lanes;
  };

  template <typename To>
  struct Target {
    template <typename From>
    INFINI_OPS_HOST_DEVICE void Set(int i, From value) const {
      if constexpr (kIsOneOf<To, Float8Types>) {
        const float largest = LargestOf(kDataTypeOf<To>);
        data[i] = To(Clamp(Convert<float>(value) / scale, -largest, largest));
      } else {
        data[i] = Convert<To>(value);
      }
    }

    To* data;
    float scale = 1;
  };

  template <typename T, typename To>
  static INFINI_OPS_HOST_DEVICE void Copy(const T* from, Target<To> to,
                                          int first, Share share) {
    for (int i = first + share.lane; i < share.size; i += share.lanes) {
      to.Set(i, from[i]);
    }
  }

  template <typename T, typename To>
  INFINI_OPS_HOST_DEVICE void Turn(const T* from, Target<To> to,
                                   int64_t position, Share share) const {
    const int turning = InRange(position, positions) ? pairs : 0;
    for (int i = share.lane; i < turning; i += share.lanes) {
      const int first = interleaved ? 2 * i : i;
      const int second = interleaved ? first + 1 : first + pairs;
      const auto cosine = Convert<float>(cosines.At<T>(0, position, 0)[i]);
      const auto sine = Convert<float>(sines.At<T>(0, position, 0)[i]);
      const auto x = Convert<float>(from[first]);
      const auto y = Convert<float>(from[second]);
      to.Set(first, x * cosine - y * sine);
      to.Set(second, y * cosine + x * sine);
    }
    Copy(from, to, 2 * turning, share);
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_APPEND_H_
