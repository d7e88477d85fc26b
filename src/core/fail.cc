#include "core/fail.h"

#include <cstdio>

namespace infini::ops {
namespace {

template <typename T>
void AppendList(std::string& text, Span<T> list) {
  text += '[';
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (i > 0) text += ", ";
    text += std::to_string(list[i]);
  }
  text += ']';
}

}  // namespace

void Append(std::string& text, std::string_view part) { text += part; }

void Append(std::string& text, double part) {
  char digits[32];
  std::snprintf(digits, sizeof(digits), "%g", part);
  text += digits;
}

void Append(std::string& text, DataType part) {
  text += kDataTypeToDesc.at(part);
}

void Append(std::string& text, Device part) { text += part.ToString(); }

void Append(std::string& text, Span<std::size_t> part) {
  AppendList(text, part);
}

void Append(std::string& text, Span<std::int64_t> part) {
  AppendList(text, part);
}

}  // namespace infini::ops
