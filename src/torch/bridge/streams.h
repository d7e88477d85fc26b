#ifndef INFINI_OPS_TORCH_BRIDGE_STREAMS_H_
#define INFINI_OPS_TORCH_BRIDGE_STREAMS_H_

#include <c10/core/Device.h>
#include <c10/util/FunctionRef.h>

#include <cstdint>

namespace infini::ops::aten {

// Null, or 1, the runtimes' name for the legacy default stream. C10 would take
// that for one of its own ids.
inline bool IsDefaultStream(void* stream) {
  return reinterpret_cast<uintptr_t>(stream) <= 1;
}

// Runs `work` with a platform's raw `stream` as torch's current one. Each
// platform's adapter defines it.
void RunOnStream(void* stream, c10::DeviceIndex device,
                 c10::function_ref<void()> work);

// Runs `work` so that, if `stream` is being captured, what torch allocates
// stays reserved for the graph, whoever began the capture.
void RunWithGraphMemory(void* stream, c10::DeviceIndex device,
                        c10::function_ref<void()> work);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_BRIDGE_STREAMS_H_
