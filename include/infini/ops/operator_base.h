#ifndef INFINI_OPS_OPERATOR_BASE_H_
#define INFINI_OPS_OPERATOR_BASE_H_

#include <cstddef>
#include <memory>
#include <utility>

#include "infini/ops/config.h"
#include "infini/ops/handle.h"

namespace infini::ops {

// What a user's implementation knows of its caller. `handle_ptr_` and
// `config_ptr_` keep the caller's own subclasses.
class OperatorBase {
 public:
  virtual ~OperatorBase() = default;

  // No call of ours requires a workspace; see `Handle`.
  virtual std::size_t workspace_size_in_bytes() const { return 0; }

  void set_config(const Config& config) { config_ptr_ = config.Clone(); }
  void set_handle(const Handle& handle) { SetHandle(handle.Clone()); }

  void set_stream(void* stream) { handle_.set_stream(stream_ = stream); }
  void set_workspace(void* workspace) {
    handle_.set_workspace(workspace_ = workspace);
  }
  void set_workspace_size_in_bytes(std::size_t size) {
    handle_.set_workspace_size_in_bytes(workspace_size_in_bytes_ = size);
  }

  // Copies neither, for an operator that lives no longer than one call.
  void Borrow(const Handle& handle, const Config& config) {
    SetHandle(Unowned(handle));
    config_ptr_ = Unowned(config);
  }

 protected:
  std::shared_ptr<Handle> handle_ptr_;
  std::shared_ptr<Config> config_ptr_;
  Handle handle_;
  void* stream_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_size_in_bytes_ = 0;

 private:
  template <typename T>
  static std::shared_ptr<T> Unowned(const T& value) {
    return {std::shared_ptr<T>(), const_cast<T*>(&value)};
  }

  void SetHandle(std::shared_ptr<Handle> handle) {
    set_stream(handle->stream());
    set_workspace(handle->workspace());
    set_workspace_size_in_bytes(handle->workspace_size_in_bytes());
    handle_.set_allocator(handle->allocator());
    handle_ptr_ = std::move(handle);
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATOR_BASE_H_
