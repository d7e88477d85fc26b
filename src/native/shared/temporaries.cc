#include "native/shared/temporaries.h"

#include <vector>

#include "core/fail.h"
#include "core/host_buffer.h"
#include "core/host_device.h"

#ifdef INFINI_OPS_WITH_GPU_KERNELS
#include "native/cuda/scratch.h"
#endif

namespace infini::ops::shared {

namespace {

// Beyond this, page faults are nothing beside the work that fills a buffer.
constexpr size_t kMostKeptBytes = size_t{64} << 20;

// A stack, so that a call finds its buffers in the order that it left them.
thread_local std::vector<HostBuffer> spare_buffers;

HostBuffer SpareBuffer() {
  if (spare_buffers.empty()) return {};
  HostBuffer buffer = std::move(spare_buffers.back());
  spare_buffers.pop_back();
  return buffer;
}

}  // namespace

struct Temporaries::Memory {
  std::vector<HostBuffer> on_host;
#ifdef INFINI_OPS_WITH_GPU_KERNELS
  std::optional<cuda::Scratch> on_device;
#endif
};

Temporaries::Temporaries(const Context& context)
    : context_(context), memory_(std::make_unique<Memory>()) {
#ifdef INFINI_OPS_WITH_GPU_KERNELS
  if (context.device.type() != Device::Type::kCpu)
    memory_->on_device.emplace(context);
#endif
}

Temporaries::~Temporaries() {
  for (auto& taken = memory_->on_host; !taken.empty(); taken.pop_back()) {
    if (taken.back().capacity() <= kMostKeptBytes)
      spare_buffers.push_back(std::move(taken.back()));
  }
}

Tensor Temporaries::Take(const Tensor::Shape& shape, DataType dtype) {
  size_t bytes = kDataTypeToSize.at(dtype);
  for (const size_t size : shape) {
    if (__builtin_mul_overflow(bytes, Max<size_t>(size, 1), &bytes))
      throw std::bad_alloc();
  }
#ifdef INFINI_OPS_WITH_GPU_KERNELS
  if (memory_->on_device)
    return {memory_->on_device->Take<char>(bytes), shape, dtype,
            context_.device};
#endif
  return {memory_->on_host.emplace_back(SpareBuffer()).Reserve(bytes), shape,
          dtype, context_.device};
}

Context Temporaries::context() const {
#ifdef INFINI_OPS_WITH_GPU_KERNELS
  if (memory_->on_device) return memory_->on_device->Remainder();
#endif
  return context_;
}

}  // namespace infini::ops::shared
