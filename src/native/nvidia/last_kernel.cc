#include <optional>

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
  std::optional<Tensor> written[2];
};

thread_local LastKernel last;

}  // namespace

void NoteWrites(const Context& context,
                std::initializer_list<const Tensor*> written) {
  // The default stream cannot be captured.
  last.place = context.stream != nullptr ? PlaceOf(context) : Place();
  if (last.place.node == nullptr) return;
  last.written[1].reset();
  std::optional<Tensor>* slot = last.written;
  for (const Tensor* tensor : written)
    *slot++ = tensor != nullptr ? std::optional(*tensor) : std::nullopt;
}

bool IsSettled(const Context& context, const Tensor& tensor) {
  if (last.place.node == nullptr) return false;
  const Place now = PlaceOf(context);
  bool is_settled =
      now.capture == last.place.capture && now.node == last.place.node;
  for (const std::optional<Tensor>& written : last.written) {
    if (written && written->numel() > 0 && Overlap(*written, tensor))
      is_settled = false;
  }
  return is_settled;
}

}  // namespace infini::ops::cuda
