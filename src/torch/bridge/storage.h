#ifndef INFINI_OPS_TORCH_BRIDGE_STORAGE_H_
#define INFINI_OPS_TORCH_BRIDGE_STORAGE_H_

#include <c10/core/Storage.h>
#include <c10/core/TensorOptions.h>

namespace infini::ops::aten {

// Borrows `count` elements of a device whose torch has its own class of
// storage. That platform's adapter defines it.
c10::Storage VendorStorageOver(void* data, int64_t count,
                               const c10::TensorOptions& options);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_BRIDGE_STORAGE_H_
