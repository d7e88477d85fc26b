#ifndef INFINI_OPS_PYTHON_BINDINGS_BINDING_H_
#define INFINI_OPS_PYTHON_BINDINGS_BINDING_H_

// What the generated tables say about each operator. They know no Python.

#include <cstdint>
#include <string_view>
#include <vector>

#include "bindings/value.h"
#include "infini/ops/operator.h"

namespace infini::ops::python {

enum class Kind : std::uint8_t {
  kTensor,
  kBool,
  kInt,
  kUnsigned,
  kFloat,
  kScalar,
  kDataType,
  kString,
  kIntList,
  kIntLists,
  kFloatList,
  kTensorList,
  kOptionalTensorList,
  kTensorOrInt,
  kTensorOrFloat,
};

enum ParameterFlags : std::uint8_t {
  kOptional = 1,
  kHasDefault = 2,
  kWritten = 4,
  kOutput = 8,
  kNarrow = 16,  // Its number has 32 bits.
};

struct Parameter {
  bool Is(int flag) const { return (flags & flag) != 0; }

  std::string_view name;
  const char* type;  // As in the schema.
  Kind kind;
  int flags;
  int written_only_with;      // Another parameter's position, or -1.
  const char* default_value;  // As Python source.
  const char* output_rule;    // Likewise. Null unless it can be allocated.
};

// What to do with an overload's arguments: run it, or find its outputs.
struct Request {
  template <typename Op, typename Args>
  void Run(const Args& args) const {
    Op::Run(options, args);
  }

  template <typename Op, typename Args>
  void RunOrInfer(const Args& args) const {
    if (inferred == nullptr) return Op::Run(options, args);
    *inferred = Op::Infer(args);
  }

  CallOptions options;
  Outputs* inferred = nullptr;
};

inline constexpr size_t kMaxParameters = 32;
inline constexpr size_t kOverloadLimit = 16;

struct Overload {
  Span<Parameter> parameters;
  void (*apply)(const Value* values, const Request& request);
  bool infers_outputs;
};

struct Binding {
  const char* name;
  const char* class_name;
  const char* doc;
  Span<Overload> overloads;
  std::vector<std::size_t> (*active_slots)(Device::Type platform);
};

Span<Binding> Bindings();

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_BINDING_H_
