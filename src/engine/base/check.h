#pragma once

#include <cstdio>
#include <cstdlib>

// Checks a precondition, in every build. A scheduler whose books are wrong must stop: all its state is in the API
// server, so the next leader starts sound.
#define MUSTER_CHECK(condition) \
  (__builtin_expect(static_cast<bool>(condition), 1) ? void() : ::muster::CheckFailed(#condition, __FILE__, __LINE__))

namespace muster {

[[noreturn]] inline void CheckFailed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: internal check failed: %s\n", file, line, condition);
  std::abort();
}

}  // namespace muster
