#pragma once

#include <c10/core/StorageImpl.h>

namespace torch_npu {

// What its operators cast every storage to.
struct NPUStorageImpl : c10::StorageImpl {
  using StorageImpl::StorageImpl;
};

}  // namespace torch_npu
