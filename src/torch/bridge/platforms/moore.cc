#include <c10/core/StreamGuard.h>
#include <c10/musa/MUSAMacros.h>
// This one needs those macros, and does not include them.
#include <c10/musa/MUSAStream.h>

#include "torch/bridge/streams.h"

namespace infini::ops::aten {

void RunOnStream(void* stream, c10::DeviceIndex device,
                 c10::function_ref<void()> work) {
  const c10::StreamGuard guard(
      !IsDefaultStream(stream) ? c10::musa::getStreamFromExternal(
                                     static_cast<musaStream_t>(stream), device)
                               : c10::musa::getDefaultMUSAStream(device));
  work();
}

}  // namespace infini::ops::aten
