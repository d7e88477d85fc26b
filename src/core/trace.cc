#include "core/trace.h"

#include <cstdio>
#include <cstdlib>

#include "core/fail.h"

#ifdef INFINI_OPS_WITH_NVIDIA
#include <nvtx3/nvToolsExt.h>
#endif

namespace infini::ops {

bool IsSwitchedOn(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && *value != '0';
}

void PrintCall(const Form& form, const Implementation& implementation) {
  const std::string line = Format(
      R"([INFINI_OPS_TRACE_CALLS] {"operator_name": ")", form.class_name,
      R"(", "device_type": ")", Device::StringFromType(implementation.platform),
      R"(", "implementation": )", implementation.slot, "}\n");
  std::fputs(line.c_str(), stderr);
}

void TraceKernel(const char* name) {
  static const bool kPrints = IsSwitchedOn("INFINI_OPS_TRACE_KERNELS");
  if (kPrints) std::fprintf(stderr, "[INFINI_OPS_TRACE_KERNELS] %s\n", name);
}

#ifdef INFINI_OPS_WITH_NVIDIA
ProfiledRange::ProfiledRange(const char* name) { nvtxRangePushA(name); }
ProfiledRange::~ProfiledRange() { nvtxRangePop(); }
#else
ProfiledRange::ProfiledRange(const char* /*name*/) {}
ProfiledRange::~ProfiledRange() = default;
#endif

}  // namespace infini::ops
