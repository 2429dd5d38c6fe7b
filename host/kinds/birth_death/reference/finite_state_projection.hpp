// Carries a law forward in time, on a window of states that follows its mass.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "host/kinds/birth_death/reference/laguerre_series.hpp"
#include "host/kinds/birth_death/reference/pieces.hpp"
#include "host/kinds/birth_death/reference/rate_table.hpp"
#include "host/kinds/birth_death/reference/time_segments.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

class FiniteStateProjection {
 public:
  /// The most states that the window may hold.
  static constexpr std::int64_t max_window = 1 << 21;

  /// `start` may hold any mass. No time past `horizon` will be asked for.
  FiniteStateProjection(const Process& process, Piece start, double horizon, Budget& budget);
  /// Follows another start through the same process and times as `other`.
  FiniteStateProjection(const FiniteStateProjection& other, Piece start);

  /// Appends the law at `time` to `parts`, and returns a bound on its total error. Times must not
  /// decrease from call to call.
  double law_at(double time, std::vector<Piece>& parts);

 private:
  /// The law after a step, on the window with its margins, whose outermost states absorb.
  struct Trial {
    Piece law;
    double end = 0;
    /// The error of the step, without the mass that leaked into the outermost states.
    double error = 0;
    bool converged = false;
    /// The factor by which the next step should be longer.
    double stretch = 1;
  };

  void begin();
  void plan(double next_observation);
  double plan_jumps(double next_observation);
  Trial attempt(double next_observation, double uniformised_end);
  Trial steady_step(RateTable rates, double end);
  Trial uniformised_step(const RateTable& rates, double end);
  Trial varying_step(double end);
  bool fit_margins(const Piece& law, bool converged);
  void commit();
  void remove_absorbed();
  double report(Piece law, double error, double time, std::vector<Piece>& parts);
  double invalid_mass(const Piece& law, const RateTable& rates, double time) const;
  RateTable rates_at(std::int64_t low, std::int64_t high, double time);

  /// The process as it is in the present segment of time.
  const Process& process() const { return segment_->process; }

  std::shared_ptr<const std::vector<TimeSegment>> segments_;
  const TimeSegment* segment_;
  Budget* budget_;
  RateCache cache_;
  double horizon_;

  double time_ = 0;
  /// The mass that can still move is `scale_` times `moving_`, which adds up to 1. Tolerances are
  /// relative to it, so that the moments of a nearly extinct population keep their digits.
  Piece moving_;
  double scale_ = 1;
  /// The mass in absorbing states.
  std::map<std::int64_t, double> absorbed_;
  double error_ = 0;
  /// The most mass seen in states whose rates are not valid.
  double invalid_mass_ = 0;

  double step_ = 0;
  double sliver_ = 0;
  /// Whether the latest step was by the series, and about as long as the series allows.
  bool series_has_adapted_ = false;
  std::int64_t margin_below_ = 16;
  std::int64_t margin_above_ = 16;
  /// A copy of `moving_` with its margins.
  Piece padded_;
  /// A step that is accepted but not yet taken, since observations may lie within it.
  std::optional<Trial> planned_;
  std::optional<LaguerreSeries> series_;
};

}  // namespace tallywalk
