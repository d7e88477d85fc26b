#pragma once

#include <musa_runtime.h>
#include <stand_in/stream.h>

namespace c10::musa {

using MUSAStream = stand_in::VendorStream<kPrivateUse1>;

inline MUSAStream getDefaultMUSAStream(DeviceIndex device) {
  return {nullptr, device};
}
inline MUSAStream getStreamFromExternal(musaStream_t stream,
                                        DeviceIndex device) {
  return MUSAStream::External(stream, device);
}

}  // namespace c10::musa
