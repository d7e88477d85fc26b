#ifndef INFINI_OPS_H_
#define INFINI_OPS_H_

#include "infini/ops/config.h"
#include "infini/ops/error.h"
#include "infini/ops/handle.h"
#include "infini/ops/operators.h"  // Generated: the operators of this build.
#include "infini/ops/providers.h"
#include "infini/ops/runtime.h"
#include "infini/ops/tensor.h"

#ifndef INFINI_OPS_WITHOUT_COMPAT
#include "infini/ops/compat.h"
#endif

#endif  // INFINI_OPS_H_
