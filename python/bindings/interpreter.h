#ifndef INFINI_OPS_PYTHON_BINDINGS_INTERPRETER_H_
#define INFINI_OPS_PYTHON_BINDINGS_INTERPRETER_H_

// Keeping calls clear of the interpreter's exit and forks. Both wait for the
// calls of other threads: an exit would unwind those threads and destroy what
// their kernels use, and a forked child would inherit the locks that they hold.

#include <nanobind/nanobind.h>

namespace infini::ops::python {

namespace nb = nanobind;

// Called once, as the module loads.
void WatchExitAndForks();

// Spans one call from Python. During an exit, and while a fork waits, other
// threads stop at either end of it.
class CallScope {
 public:
  CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope();
};

// Releases the GIL while a kernel runs, within a `CallScope`, unless a fork is
// under way.
class KernelScope {
 public:
  KernelScope();
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;
  ~KernelScope();

 private:
  PyThreadState* thread_ = nullptr;
};

// A Python object for a static, made on first use and kept for good. A static's
// own initializer must not run Python: that may hand the GIL to a thread which
// then waits for the initializer.
class Lazy {
 public:
  constexpr explicit Lazy(nb::object (*make)()) : make_(make) {}

  nb::handle operator*() {
    if (object_ == nullptr) {
      nb::object made = make_();
      if (object_ == nullptr) object_ = made.release().ptr();
    }
    return object_;
  }

 private:
  nb::object (*make_)();
  PyObject* object_ = nullptr;
};

inline nb::object Interned(const char* text) {
  return nb::steal(PyUnicode_InternFromString(text));
}

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_INTERPRETER_H_
