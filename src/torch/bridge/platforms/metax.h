// MetaX's torch keeps C10's CUDA names.

#ifndef INFINI_OPS_TORCH_BRIDGE_PLATFORMS_METAX_H_
#define INFINI_OPS_TORCH_BRIDGE_PLATFORMS_METAX_H_

#include "torch/bridge/platforms/nvidia.h"

#endif  // INFINI_OPS_TORCH_BRIDGE_PLATFORMS_METAX_H_
