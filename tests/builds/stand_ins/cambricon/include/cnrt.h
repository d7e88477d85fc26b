#pragma once

using cnrtQueue_t = struct cnrtQueue*;
#define cnrtQueueLegacy reinterpret_cast<cnrtQueue_t>(1)
