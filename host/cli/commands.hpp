// What each command does. Each returns its exit status, or throws.
#pragma once

#include <string>
#include <vector>

#include "tallywalk/options.hpp"

namespace tallywalk::cli {

enum Status { done = 0, failed = 1, bad_input = 2, disagrees = 3, interrupted = 130 };

struct Arguments {
  std::string file;
  std::vector<std::string> overrides;
  bool json = false;
  std::string out;
  bool overwrite = false;
  std::size_t superchains = 0;
  Options options;
};

Status run_study(const Arguments& arguments);
Status solve_study(const Arguments& arguments);
Status diagnose_draws(const Arguments& arguments);
Status list_models(const Arguments& arguments);
Status list_devices(const Arguments& arguments);

/// Writes to standard output, and throws a `RunError` if that fails.
void print(const std::string& text);

}  // namespace tallywalk::cli
