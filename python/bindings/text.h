#ifndef INFINI_OPS_PYTHON_BINDINGS_TEXT_H_
#define INFINI_OPS_PYTHON_BINDINGS_TEXT_H_

// Text from objects that may not encode or print.

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

namespace infini::ops::python {

// Forgets a failed attempt, but not an interrupt.
void ClearFailure();

// It lasts as long as `object` does.
std::string_view ReadText(PyObject* object);

// `str(object)`, for a message: it fails only on an interrupt.
std::string Printed(nanobind::handle object);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_TEXT_H_
