#pragma once

#define STAND_IN_RUNTIME(name) musa##name
#define STAND_IN_BLAS(name) mublas##name
#define STAND_IN_CONSTANT(name) MUBLAS_##name
#define STAND_IN_TYPE(name) MUSA_R_##name
#define STAND_IN_HAS_HALF_SCALARS
#include <stand_in/runtime.h>

using musaDeviceProp = stand_in::Properties;
