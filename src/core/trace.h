#ifndef INFINI_OPS_CORE_TRACE_H_
#define INFINI_OPS_CORE_TRACE_H_

// Showing calls to a user: on stderr, or as ranges in a profile.

#include "core/dispatch.h"

namespace infini::ops {

// Whether a variable is set, and starts with anything but 0.
bool IsSwitchedOn(const char* variable);

void PrintCall(const Form& form, const Implementation& implementation);

// Prints the kernel that a family has chosen, if the user has asked to see.
void TraceKernel(const char* name);

// An NVTX range for as long as it lives. Only a build for NVIDIA has NVTX.
class ProfiledRange {
 public:
  explicit ProfiledRange(const char* name);
  ProfiledRange(const ProfiledRange&) = delete;
  ProfiledRange& operator=(const ProfiledRange&) = delete;
  ~ProfiledRange();  // NOLINT(performance-trivially-destructible)
};

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_TRACE_H_
