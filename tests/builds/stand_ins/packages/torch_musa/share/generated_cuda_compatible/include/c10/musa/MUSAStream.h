// Like the real one, it uses a macro whose header it does not include.

#pragma once

#include <musa_runtime.h>
#include <stand_in/stream.h>

namespace c10::musa {

using MUSAStream = stand_in::VendorStream<kPrivateUse1>;

C10_MUSA_API inline MUSAStream getDefaultMUSAStream(DeviceIndex device) {
  return {nullptr, device};
}
C10_MUSA_API inline MUSAStream getStreamFromExternal(musaStream_t stream,
                                                     DeviceIndex device) {
  return MUSAStream::External(stream, device);
}

}  // namespace c10::musa
