#include "native/nvidia/ops/recurrent/choice.h"

#include "native/nvidia/ops/recurrent/chunked/run.h"
#include "native/nvidia/tensor_map.h"
#include "ops/recurrent/requests.h"

namespace infini::ops::nvidia {

namespace {

// A chunk takes as long as so many steps of the recurrence.
constexpr int kFewestTokens = 8;

bool FitsChunked(const ChunkGatedDeltaRuleArgs& args) {
  const int64_t key_size = Extent(args.k, 3);
  return Contains(HalfTypes{}, args.q.dtype()) &&
         (key_size == 64 || key_size == 128) &&
         Extent(args.v, 3) % chunked::kValues == 0 && Numel(args.v) > 0 &&
         Extent(args.v, 1) <= INT32_MAX - chunked::kTokens && CanMap(args.q) &&
         CanMap(args.k) && CanMap(args.v) &&
         cuda::HasPackedRows(args.out, 8, 16);
}

// Ragged lengths are known only to the device, so one request may have nearly
// all the tokens.
bool MayHaveLongRequest(const ChunkGatedDeltaRuleArgs& args) {
  const Requests requests(args, args.q, args.initial_state);
  const int64_t others = requests.offsets ? requests.count - 1 : 0;
  return requests.row_length >= kFewestTokens + 2 * others;
}

}  // namespace

DeltaKernel ChooseDeltaKernel(Gpu gpu, const ChunkGatedDeltaRuleArgs& args) {
  return gpu.runs_hopper_kernels && args.chunk_size > 1 && FitsChunked(args) &&
                 MayHaveLongRequest(args)
             ? DeltaKernel::kChunked
             : DeltaKernel::kRecurrence;
}

const char* NameOf(DeltaKernel kernel) {
  return kernel == DeltaKernel::kChunked ? "delta rule, Hopper chunks"
                                         : "delta rule, recurrence";
}

}  // namespace infini::ops::nvidia
