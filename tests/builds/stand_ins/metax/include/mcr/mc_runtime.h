#pragma once

#define STAND_IN_RUNTIME(name) mc##name
#define STAND_IN_BLAS(name) mcblas##name
#define STAND_IN_CONSTANT(name) MCBLAS_##name
#define STAND_IN_TYPE(name) MACA_R_##name
#include <stand_in/runtime.h>

using mcDeviceProp_t = stand_in::Properties;
