// What each command does. Each returns its exit status, or throws.
#pragma once

#include <string>
#include <vector>

#include "host/schedule/communicator.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk::cli {

enum Status { done = 0, failed = 1, bad_input = 2, disagrees = 3, interrupted = 130 };

struct Arguments {
  std::string file;
  std::vector<std::filesystem::path> draws;
  std::vector<std::string> overrides;
  bool json = false;
  std::string out;
  bool overwrite = false;
  std::size_t superchains = 0;
  std::optional<Shard> shard;
  Options options;
  /// This is null unless the program runs under MPI.
  Communicator* ranks = nullptr;
};

Status run_study(const Arguments& arguments);
Status solve_study(const Arguments& arguments);
Status diagnose_draws(const Arguments& arguments);
Status merge_study(const Arguments& arguments);
Status list_models(const Arguments& arguments);
Status list_devices(const Arguments& arguments);

/// Reads the command line and runs its command. Only rank 0 prints.
Status execute(int count, const char* const* words, Communicator* ranks);

/// Writes to standard output, and throws a `RunError` if that fails.
void print(std::string_view text);

/// Writes a line to standard error. A failure there is ignored, so that it cannot cost the result.
void print_message(const std::string& line);

/// Occupies any standard descriptor that is closed. A result's file could otherwise get its number,
/// and messages would be written into that file. Call this first in `main`.
void reserve_standard_descriptors();

}  // namespace tallywalk::cli
