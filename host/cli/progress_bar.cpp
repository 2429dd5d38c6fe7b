#include "host/cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <string>

namespace tallywalk::cli {
namespace {

constexpr const char* erase_line = "\r\033[K";

std::string time_left(double seconds) {
  if (!std::isfinite(seconds)) {
    return "";
  }
  if (seconds < 100) {
    return fmt::format("{:.0f} s left", std::ceil(seconds));
  }
  return seconds < 6000 ? fmt::format("{:.0f} min left", seconds / 60)
                        : fmt::format("{:.1f} h left", seconds / 3600);
}

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (drawn_) {
    std::fputs(erase_line, stderr);
  }
}

void ProgressBar::show(const Progress& progress) {
  if (!on_terminal_) {
    return;
  }
  if (!drawn_) {
    start_ = Clock::now();
    done_at_start_ = progress.done;
    drawn_ = true;
  }
  constexpr int length = 30;
  const double share = static_cast<double>(progress.done) / static_cast<double>(progress.total);
  const double pace = static_cast<double>(progress.done - done_at_start_) /
                      std::chrono::duration<double>(Clock::now() - start_).count();
  fmt::print(stderr, "{}[{:<{}}] {:3.0f}%  {}", erase_line,
             std::string(static_cast<std::size_t>(share * length), '#'), length,
             std::floor(100 * share),
             time_left(static_cast<double>(progress.total - progress.done) / pace));
}

}  // namespace tallywalk::cli
