// Checks for test programs, which must build with nothing but a compiler.

#ifndef INFINI_OPS_TESTS_CPP_EXPECT_H_
#define INFINI_OPS_TESTS_CPP_EXPECT_H_

#include <infini/ops/error.h>

#include <cstdio>
#include <string_view>

namespace testing {

inline int failures = 0;

inline void Expect(bool holds, const char* file = __builtin_FILE(),
                   int line = __builtin_LINE()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: the check failed\n", file, line);
  ++failures;
}

// Expects `body` to throw `code`, with `fragment` in the message.
template <typename Body>
void ExpectError(infini::ops::Error::Code code, std::string_view fragment,
                 Body body, const char* file = __builtin_FILE(),
                 int line = __builtin_LINE()) {
  try {
    body();
    Expect(false, file, line);
  } catch (const infini::ops::Error& error) {
    const std::string_view message = error.what();
    const bool fits = error.code() == code &&
                      message.find(fragment) != std::string_view::npos;
    if (!fits) std::fprintf(stderr, "got \"%s\"\n", error.what());
    Expect(fits, file, line);
  }
}

}  // namespace testing

#endif  // INFINI_OPS_TESTS_CPP_EXPECT_H_
