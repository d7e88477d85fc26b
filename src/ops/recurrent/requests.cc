#include "ops/recurrent/requests.h"

#include <unordered_map>

namespace infini::ops::rules {

namespace {

void CheckOffsets(const Requests& requests) {
  int64_t earlier = 0;
  for (int64_t r = 0; r <= requests.count; ++r) {
    const int64_t offset = requests.offsets[r];
    Require(earlier <= offset && offset <= requests.row_length,
            "`cu_seqlens` must rise from 0 or more to at most ",
            requests.row_length, ", got ", offset, " at position ", r);
    earlier = offset;
  }
}

void CheckRows(const char* name, const IndexVector& rows,
               const Requests& requests) {
  for (int64_t r = 0; rows && r < requests.count; ++r) {
    Require(rows[r] < requests.pool_size || rows[r] == requests.padding, "`",
            name, "` must hold values below ", requests.pool_size, ", got ",
            rows[r], " at position ", r);
  }
}

// Requests run in any order, so a row that one writes must be its own.
void CheckWritesApart(const Requests& requests) {
  std::unordered_map<int64_t, int64_t> writers;
  for (int64_t r = 0; r < requests.count; ++r) {
    if (const Request each = requests[r]; !each.is_skipped) {
      Require(writers.emplace(each.target, r).second,
              "`final_state_indices` must not repeat a row, got ", each.target,
              " again at position ", r);
    }
  }
  for (int64_t r = 0; r < requests.count; ++r) {
    const Request each = requests[r];
    const auto writer = writers.find(each.source);
    Require(each.is_skipped || !each.resumes || writer == writers.end() ||
                writer->second == r,
            "`final_state_indices` must not name a row that another request "
            "reads, got ",
            each.source, ", which request ", r, " starts from");
  }
}

}  // namespace

void CheckIndices(const Requests& requests) {
  if (requests.offsets) CheckOffsets(requests);
  CheckRows("initial_state_indices", requests.sources, requests);
  CheckRows("final_state_indices", requests.targets, requests);
  if (requests.targets && requests.count > 1) CheckWritesApart(requests);
}

}  // namespace infini::ops::rules
