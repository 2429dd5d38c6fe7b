// A progress bar on standard error, shown only on a terminal.
#pragma once

#include <chrono>

#include "tallywalk/options.hpp"

namespace tallywalk::cli {

/// The bar erases itself when it is destroyed.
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
  /// The work of earlier runs, which is left out of the estimate of the time left.
  std::uint64_t done_at_start_ = 0;
};

}  // namespace tallywalk::cli
