#include "bindings/text.h"

namespace infini::ops::python {

namespace nb = nanobind;

void ClearFailure() {
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
  PyErr_Clear();
}

std::string_view ReadText(PyObject* object) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

std::string Printed(nb::handle object) {
  nb::object text = nb::steal(PyObject_Str(object.ptr()));
  if (text) {
    text = nb::steal(
        PyUnicode_AsEncodedString(text.ptr(), "utf-8", "backslashreplace"));
  }
  if (text) return PyBytes_AS_STRING(text.ptr());
  ClearFailure();
  return std::string("an unprintable ") + Py_TYPE(object.ptr())->tp_name;
}

}  // namespace infini::ops::python
