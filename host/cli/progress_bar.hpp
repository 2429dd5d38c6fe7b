// A progress bar on standard error, shown only on a terminal.
#pragma once

#include <chrono>

#include "tallywalk/options.hpp"

namespace tallywalk::cli {

/// Erases itself when it ends.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_;
  /// What was done before this run began, which says nothing about its pace.
  std::uint64_t done_at_start_ = 0;
};

}  // namespace tallywalk::cli
