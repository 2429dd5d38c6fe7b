// Tests sampled paths against the model, for networks that have no exact reference.
#pragma once

#include <random>

#include "host/kinds/reactions/reference/dynamics.hpp"
#include "host/stats/evidence.hpp"

namespace tallywalk {

struct PathEvent {
  double time;
  /// The time since the last event, which is used where `time` is too coarse to show it.
  double wait;
  int reaction;
};

/// What a sampler says about one trajectory.
struct ClaimedPath {
  std::uint64_t number;
  /// The uncertain parameters, and the row of their table.
  std::span<const double> parameters;
  std::size_t row;
  std::span<const PathEvent> events;
  /// The variable coefficients of the events, in order.
  std::span<const double> coefficients;
  /// Each observation in turn, and then the outcomes, as in the cells of the tally.
  std::span<const double> values;
  /// A path that is not complete ends with its last event.
  bool complete;
};

/// Rebuilds the states of paths from their events, and integrates the model's rates along them. By
/// the time-rescaling theorem each reaction's count less its integrated rate is a martingale, and
/// the integrals of the total rate between events are independent standard exponentials.
class PathCheck {
 public:
  explicit PathCheck(const ReactionModel& model);

  void add(const ClaimedPath& path);
  std::uint64_t events() const { return events_; }
  /// The tests of the counts, of the waits and of the drawn values.
  Evidence evidence() const;
  /// The first thing that a path did or reported and that the model rules out, or nothing.
  const std::string& contradiction() const { return contradiction_; }

 private:
  /// The rescaled waits fall into bins of 1/2, and the last is open.
  static constexpr int wait_bins = 10;
  static constexpr int uniform_bins = 16;

  /// The rescaled waits that ended in each bin, by an event or by the end of the path, and how far
  /// into their last bin they reached.
  struct WaitTable {
    std::array<double, wait_bins> events = {};
    std::array<double, wait_bins> censored = {};
    std::array<double, wait_bins> partial = {};
  };

  /// The probability integral transforms of the draws from one law.
  struct DrawTable {
    std::string what;
    std::array<std::uint64_t, uniform_bins> counts = {};
    double sum = 0;
    double draws = 0;
  };

  void contradict(const std::string& what);
  void add_uniform(DrawTable& table, std::pair<double, double> span);
  void test_draw(DrawTable& table, const DrawLaw& law, double value);
  void begin(const ClaimedPath& path);
  void refresh_rates();
  double smooth_integral(int reaction, double from, double to);
  void wait_until(double time, double duration);
  void end_wait(bool by_event);
  void pass_boundary();
  void fire(const PathEvent& event);
  void compare_value(double expected, double scale, const std::string& name);
  void compare_outcomes();

  const ReactionModel& model_;
  NetworkDynamics dynamics_;
  std::vector<int> smooth_reactions_;
  std::vector<int> integrals_;
  /// The table of each reaction's first variable term. The uncertain parameters' come before.
  std::vector<std::size_t> first_draw_table_;

  std::vector<double> counts_;
  std::vector<double> integrated_rates_;
  /// The waits after a short wait, and those after a long one.
  std::array<WaitTable, 2> waits_;
  std::vector<DrawTable> draws_;
  std::mt19937_64 jitter_;  // NOLINT(cert-msc51-cpp): a verdict must be the same every time.
  std::uint64_t events_ = 0;
  std::string contradiction_;

  /// The rest describes the path that is being followed. Its spans hold what is yet to be read.
  ClaimedPath path_ = {};
  NetworkState state_;
  /// The current rates, with 0 for those that change smoothly.
  std::vector<double> rates_;
  /// The integral of the size of each outcome's integrand, which sets its rounding error.
  std::vector<double> integral_sizes_;
  double rescaled_wait_ = 0;
  bool after_long_wait_ = false;
  std::size_t next_boundary_ = 0;
  std::size_t next_time_ = 0;
  std::size_t next_jump_ = 0;
};

}  // namespace tallywalk
