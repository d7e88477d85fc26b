#include <algorithm>
#include <vector>

#include "core/overlap.h"
#include "native/cuda/last_kernel.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

// Where a capture stands: the one node that the next will follow, or none.
struct Place {
  unsigned long long capture = 0;  // NOLINT(google-runtime-int)
  cudaGraphNode_t node = nullptr;
};

Place PlaceOf(const Context& context) {
  Place place;
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  size_t count = 0;
  auto* const stream = static_cast<cudaStream_t>(context.stream);
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* edges = nullptr;
  const cudaError_t result = cudaStreamGetCaptureInfo(
      stream, &status, &place.capture, nullptr, &nodes, &edges, &count);
#else
  const cudaError_t result = cudaStreamGetCaptureInfo(
      stream, &status, &place.capture, nullptr, &nodes, &count);
#endif
  CheckStatus(result, "querying the stream");
  if (status == cudaStreamCaptureStatusActive && count == 1)
    place.node = nodes[0];
  return place;
}

struct LastKernel {
  Place place;
  Footprint footprint;
  std::vector<Tensor> written;  // By those that relayed to it, too.
};

thread_local LastKernel last;

bool FollowsLast(const Context& context) {
  if (last.place.node == nullptr) return false;
  const Place now = PlaceOf(context);
  return now.capture == last.place.capture && now.node == last.place.node;
}

}  // namespace

void NoteLaunch(const Context& context, Footprint footprint, WriteSet writes,
                bool relays) {
  // The default stream cannot be captured.
  last.place = context.stream != nullptr ? PlaceOf(context) : Place();
  if (last.place.node == nullptr) return;
  last.footprint = footprint;
  if (!relays) last.written.clear();
  for (const Tensor* tensor : writes) {
    if (tensor != nullptr && tensor->numel() > 0)
      last.written.push_back(*tensor);
  }
}

bool MayRelay(const Context& context) {
  constexpr size_t kMostWritten = 64;  // Each is checked against every weight.
  return FollowsLast(context) && last.written.size() < kMostWritten;
}

Footprint LastFootprint(const Context& context) {
  return FollowsLast(context) ? last.footprint : Footprint();
}

bool IsSettled(const Context& context, const Tensor& tensor) {
  return FollowsLast(context) &&
         std::none_of(
             last.written.begin(), last.written.end(),
             [&](const Tensor& written) { return Overlap(written, tensor); });
}

}  // namespace infini::ops::cuda
