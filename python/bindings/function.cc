#include "bindings/function.h"

#include <deque>

namespace infini::ops::python {
namespace {

namespace nb = nanobind;

constexpr const char* kModuleName = "infini.ops";

PyObject* DocOf(PyObject* function, void* /*closure*/) {
  return PyUnicode_FromString(BindingOf(PyCFunction_GET_SELF(function)).doc);
}

PyObject* SignatureOf(PyObject* function, void* /*closure*/) {
  const nb::object signatures =
      nb::steal(PyImport_ImportModule("infini.ops._signatures"));
  if (!signatures) return nullptr;
  return PyObject_CallMethod(signatures.ptr(), "signature_of", "s",
                             BindingOf(PyCFunction_GET_SELF(function)).name);
}

// A plain built-in has only a text signature, which `help` prints on one line
// however long it is.
PyTypeObject* FunctionType() {
  static PyGetSetDef attributes[] = {
      {"__doc__", DocOf, nullptr, nullptr, nullptr},
      {"__signature__", SignatureOf, nullptr, nullptr, nullptr},
      {}};
  static PyTypeObject type{};
  if (type.tp_name == nullptr) {
    Py_SET_REFCNT(&type, 1);
    type.tp_name = "infini.ops.builtin_function";
    type.tp_base = &PyCFunction_Type;
    type.tp_getset = attributes;
    if (PyType_Ready(&type) != 0) throw nb::python_error();
  }
  return &type;
}

nb::object Checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

// A function whose `self` is a module is no method, and pickles by its name.
nb::object ModuleHolding(const Binding& binding) {
  static PyModuleDef definition{};
  if (definition.m_name == nullptr) {
    definition.m_base = PyModuleDef_HEAD_INIT;
    definition.m_name = kModuleName;
    definition.m_size = sizeof(const Binding*);
  }
  nb::object module = Checked(PyModule_Create(&definition));
  *static_cast<const Binding**>(PyModule_GetState(module.ptr())) = &binding;
  return module;
}

}  // namespace

nb::object MakeFunction(const Binding& binding, EntryPoint* entry) {
  static std::deque<PyMethodDef> definitions;
  definitions.push_back(
      {binding.name,
       reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(entry)),
       METH_FASTCALL | METH_KEYWORDS, binding.doc});
  nb::object function = Checked(PyCFunction_NewEx(&definitions.back(),
                                                  ModuleHolding(binding).ptr(),
                                                  nb::str(kModuleName).ptr()));
  Py_SET_TYPE(function.ptr(), FunctionType());
  return function;
}

}  // namespace infini::ops::python
