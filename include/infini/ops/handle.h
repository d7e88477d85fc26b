#ifndef INFINI_OPS_HANDLE_H_
#define INFINI_OPS_HANDLE_H_

#include <cstddef>
#include <memory>

namespace infini::ops {

// Where a call runs. A null stream is the device's default stream. A call that
// needs more scratch memory than the workspace holds allocates it in stream
// order.
class Handle {
 public:
  virtual ~Handle() = default;

  virtual std::unique_ptr<Handle> Clone() const {
    return std::make_unique<Handle>(*this);
  }

  void* stream() const { return stream_; }
  void* workspace() const { return workspace_; }
  std::size_t workspace_size_in_bytes() const { return workspace_size_; }

  void set_stream(void* stream) { stream_ = stream; }
  void set_workspace(void* workspace) { workspace_ = workspace; }
  void set_workspace_size_in_bytes(std::size_t size) { workspace_size_ = size; }

 private:
  void* stream_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_size_ = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_HANDLE_H_
