#ifndef INFINI_OPS_TORCH_BRIDGE_STREAMS_H_
#define INFINI_OPS_TORCH_BRIDGE_STREAMS_H_

#include <c10/core/Device.h>
#include <c10/util/FunctionRef.h>

namespace infini::ops::aten {

// Runs `work` with a platform's raw `stream` as torch's current one, or with
// the device's default stream if it is null. Each file in `platforms` defines
// it.
void RunOnStream(void* stream, c10::DeviceIndex device,
                 c10::function_ref<void()> work);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_BRIDGE_STREAMS_H_
