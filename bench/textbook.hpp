// The GPU baseline: the kernel that a textbook would give for a birth-death process.
#pragma once

#include <cstdint>

namespace tallywalk {

/// Births at a + n (lambda - crowding n), and deaths at mu n.
struct TextbookModel {
  double a;
  double lambda;
  double crowding;
  double mu;
  int initial;
  double horizon;
};

struct TextbookRun {
  std::uint64_t events;
  /// Of the population at the horizon.
  double mean;
};

/// Observes each trajectory at ten even times, on the first GPU.
TextbookRun run_textbook_kernel(const TextbookModel& model, unsigned trajectories);

}  // namespace tallywalk
