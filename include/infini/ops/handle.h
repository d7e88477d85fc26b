#ifndef INFINI_OPS_HANDLE_H_
#define INFINI_OPS_HANDLE_H_

#include <cstddef>
#include <memory>

#include "infini/ops/allocator.h"

namespace infini::ops {

// Where a call runs. A null stream is the device's default stream. Scratch
// memory comes from the workspace while that lasts, then from the allocator,
// and then from the library.
class Handle {
 public:
  virtual ~Handle() = default;

  virtual std::unique_ptr<Handle> Clone() const {
    return std::make_unique<Handle>(*this);
  }

  void* stream() const { return stream_; }
  void* workspace() const { return workspace_; }
  std::size_t workspace_size_in_bytes() const { return workspace_size_; }
  Allocator* allocator() const { return allocator_; }

  void set_stream(void* stream) { stream_ = stream; }
  void set_workspace(void* workspace) { workspace_ = workspace; }
  void set_workspace_size_in_bytes(std::size_t size) { workspace_size_ = size; }
  void set_allocator(Allocator* allocator) { allocator_ = allocator; }

 private:
  void* stream_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_size_ = 0;
  Allocator* allocator_ = nullptr;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_HANDLE_H_
