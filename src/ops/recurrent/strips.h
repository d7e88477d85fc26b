#ifndef INFINI_OPS_OPS_RECURRENT_STRIPS_H_
#define INFINI_OPS_OPS_RECURRENT_STRIPS_H_

// How `causal_conv1d` divides a request's tokens. Only the first strip reaches
// back into the state, so it may also overwrite it.

#include "ops/recurrent/requests.h"

namespace infini::ops {

inline constexpr int kMaxCausalTaps = 8;

// Tokens, counted from the request's first.
struct Strip {
  INFINI_OPS_HOST_DEVICE Strip(const Request& request, int64_t index,
                               int64_t count) {
    const int64_t length =
        Max<int64_t>(CeilDiv(request.length, count), kMaxCausalTaps);
    begin = index * length;
    end = Min(begin + length, request.length);
  }

  int64_t begin;
  int64_t end;
};

// For each request, so that a strip has about `length` tokens.
inline int64_t StripCount(const Requests& requests, int64_t length) {
  return Max<int64_t>(CeilDiv(requests.MeanLength(), length), 1);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_RECURRENT_STRIPS_H_
