#pragma once

#include <cstdio>
#include <cstdlib>

/// Ends the program with a failure unless the claim holds.
inline void check(bool holds, const char* claim) {
  std::printf("%s: %s\n", holds ? "ok" : "FAILED", claim);
  if (!holds) {
    std::exit(1);
  }
}
