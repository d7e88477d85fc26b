#ifndef INFINI_OPS_OPS_RECURRENT_REQUESTS_H_
#define INFINI_OPS_OPS_RECURRENT_REQUESTS_H_

// The requests of a recurrent operator: their tokens, and their rows in a pool
// of states.

#include "core/element_types.h"
#include "core/views.h"

namespace infini::ops {

struct Request {
  int64_t batch;
  int64_t first;  // Token.
  int64_t length;
  int64_t source;  // In the pool.
  int64_t target;  // In the tensor of final states, which may be the pool.
  bool resumes;    // Or else its state starts as zeros.
  bool is_skipped;
};

struct Requests {
  // `tokens` is [B, T, ...].
  template <typename Args>
  Requests(const Args& args, const Tensor& tokens, const Tensor& pool)
      : offsets(args.cu_seqlens),
        sources(args.initial_state_indices),
        targets(args.final_state_indices),
        resumes(args.has_initial_state),
        count(args.cu_seqlens ? Numel(*args.cu_seqlens) - 1
                              : Extent(tokens, 0)),
        row_length(Extent(tokens, 1)),
        pool_size(Extent(pool, 0)),
        padding(args.pad_slot_id) {}

  // Whatever is out of range skips the request.
  INFINI_OPS_HOST_DEVICE Request operator[](int64_t r) const {
    const int64_t first = offsets ? offsets[r] : 0;
    const int64_t end = offsets ? offsets[r + 1] : row_length;
    const int64_t source = sources ? sources[r] : r;
    const int64_t target = targets ? targets[r] : r;
    const bool runs = InRange(end, row_length + 1) && InRange(first, end + 1) &&
                      (!sources || NamesRow(source)) &&
                      (!targets || NamesRow(target));
    return {offsets ? 0 : r,
            first,
            runs ? end - first : 0,
            source,
            target,
            !resumes || resumes[r] != 0,
            !runs};
  }

  INFINI_OPS_HOST_DEVICE bool NamesRow(int64_t index) const {
    return InRange(index, pool_size) && index != padding;
  }

  // The last request to begin by `token`, given offsets. Those out of range, as
  // padding may be, count as later.
  INFINI_OPS_HOST_DEVICE int64_t HolderOf(int64_t token) const {
    int64_t low = 0;
    for (int64_t high = count; high - low > 1;) {
      const int64_t middle = (low + high) / 2;
      (InRange(offsets[middle], token + 1) ? low : high) = middle;
    }
    return low;
  }

  int64_t MeanLength() const {
    return offsets ? CeilDiv(row_length, Max<int64_t>(count, 1)) : row_length;
  }

  IndexVector offsets;
  IndexVector sources;
  IndexVector targets;
  AnyVector<int, TypeList<uint8_t>> resumes;
  int64_t count;
  int64_t row_length;
  int64_t pool_size;
  int64_t padding;
};

namespace rules {

// Reads the indices, so it is for CPU kernels, before they write anything.
void CheckIndices(const Requests& requests);

}  // namespace rules
}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_RECURRENT_REQUESTS_H_
