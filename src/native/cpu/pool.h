#ifndef INFINI_OPS_NATIVE_CPU_POOL_H_
#define INFINI_OPS_NATIVE_CPU_POOL_H_

// Threads of our own, for a machine with fewer free cores than threads. Unlike
// an OpenMP team they have no barrier: work that a worker does not come for is
// done without it, and whoever waits soon gives up its core.

namespace infini::ops::cpu {

// Calls `work(argument)` on this thread, and on those of `workers` others that
// turn up before that call returns. It must not throw. The pool serves one
// caller at a time; another works alone.
void RunInPool(int workers, void (*work)(void*), void* argument);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_POOL_H_
