#include "bindings/interpreter.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace infini::ops::python {
namespace {

constexpr std::chrono::milliseconds kPollInterval(1);

// A kernel always ends, but a tensor's Python code may block for ever.
constexpr std::chrono::seconds kPatienceWithPython(5);

// The GIL guards these three.
int threads_in_calls = 0;
int threads_in_kernels = 0;
int forks_under_way = 0;

// Exits, and forks that are waiting for calls to end.
std::atomic<int> pauses{0};

// A thread's open calls and pauses. Only at 0 can it be stopped.
thread_local int own_calls = 0;
thread_local int own_pauses = 0;
thread_local int own_forks = 0;

// Before 3.14, Python unwinds a thread that wants the GIL during finalization,
// which aborts in a destructor. The thread sleeps instead, as it does since.
void TakeGil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    while (true) pause();
  }
}

void WaitWhilePaused() {
  while (pauses > 0 && own_pauses == 0) {
    PyThreadState* const thread = PyEval_SaveThread();
    while (pauses > 0) std::this_thread::sleep_for(kPollInterval);
    TakeGil(thread);
  }
}

void LetOthersRun() {
  PyThreadState* const thread = PyEval_SaveThread();
  std::this_thread::sleep_for(kPollInterval);
  TakeGil(thread);
}

int OwnShareOfCalls() { return own_calls > 0 ? 1 : 0; }

void PauseOtherThreads() {
  ++pauses;
  ++own_pauses;
  const auto deadline = std::chrono::steady_clock::now() + kPatienceWithPython;
  while (threads_in_kernels > 0 ||
         (threads_in_calls > OwnShareOfCalls() &&
          std::chrono::steady_clock::now() < deadline)) {
    LetOthersRun();
  }
}

// The pause cannot last until the fork: a later hook may wait for a thread that
// calls us. Kernels keep the GIL instead, so the fork still falls between them.
void PrepareFork() {
  ++forks_under_way;
  ++own_forks;
  PauseOtherThreads();
  --own_pauses;
  --pauses;
}

void ResumeInParent() {
  // The module may have loaded during the fork, after its first hooks.
  if (own_forks == 0) return;
  --own_forks;
  --forks_under_way;
}

void ResumeInChild() {
  ResumeInParent();
  forks_under_way = own_forks;
  pauses = own_pauses;
  threads_in_calls = OwnShareOfCalls();
  threads_in_kernels = 0;
}

void WatchExit();

int WatchExitAgain(void* /*unused*/) try {
  WatchExit();
  return 0;
} catch (nb::python_error& error) {
  error.restore();
  return -1;
}

void PauseForExit(void* /*unused*/) noexcept {
  // With a frame, the program itself is running or clearing its exit handlers.
  if (PyEval_GetFrame() != nullptr) {
    Py_AddPendingCall(WatchExitAgain, nullptr);
    return;
  }
  PauseOtherThreads();
  LetOthersRun();  // A thread that is between two calls stops at the next.
}

// `atexit` drops its arguments after the last handler, so any handler may still
// wait for a thread that calls us.
void WatchExit() {
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function([](nb::handle) {}), nb::capsule(&pauses, PauseForExit));
}

}  // namespace

void WatchExitAndForks() {
  WatchExit();
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(PrepareFork),
      nb::arg("after_in_parent") = nb::cpp_function(ResumeInParent),
      nb::arg("after_in_child") = nb::cpp_function(ResumeInChild));
}

CallScope::CallScope() {
  if (own_calls++ > 0) return;
  WaitWhilePaused();
  ++threads_in_calls;
}

CallScope::~CallScope() {
  if (--own_calls > 0) return;
  --threads_in_calls;
  WaitWhilePaused();
}

KernelScope::KernelScope() {
  if (forks_under_way > 0) return;
  ++threads_in_kernels;
  thread_ = PyEval_SaveThread();
}

KernelScope::~KernelScope() {
  if (thread_ == nullptr) return;
  TakeGil(thread_);
  --threads_in_kernels;
}

}  // namespace infini::ops::python
