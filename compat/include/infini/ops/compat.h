#ifndef INFINI_OPS_COMPAT_H_
#define INFINI_OPS_COMPAT_H_

// What programs written for the original InfiniOps use, and others need not.

#include "infini/ops/compat/cache_key.h"
#include "infini/ops/compat/cloneable.h"
#include "infini/ops/compat/data_types.h"
#include "infini/ops/compat/device_runtime.h"
#include "infini/ops/compat/own_operator.h"

#ifdef INFINI_OPS_HAS_FOREIGN_TYPES
#include "infini/ops/compat/infini_rt.h"
#endif

#endif  // INFINI_OPS_COMPAT_H_
