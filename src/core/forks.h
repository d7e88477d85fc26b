#ifndef INFINI_OPS_CORE_FORKS_H_
#define INFINI_OPS_CORE_FORKS_H_

// libgomp's pool does not survive a fork: the child has none of its threads,
// and would wait for them for ever.

namespace infini::ops {

// Whether this process was forked from one that may have had such a pool,
// before or after this library loaded.
bool MayHaveLostThreads();

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_FORKS_H_
