// The forward algorithm of a hidden Markov model, for one series of counts whose hidden state is
// the population.
#pragma once

#include <optional>
#include <vector>

#include "host/kinds/birth_death/reference/pieces.hpp"
#include "host/kinds/fit/model/fit_model.hpp"
#include "host/kinds/fit/reference/linear_noise.hpp"
#include "host/kinds/fit/reference/propagation.hpp"

namespace tallywalk {

/// What the filter knows after one count.
struct FilteredCount {
  /// The law of the population, given the counts up to this one.
  Piece law;
  /// The likelihood of this count for each state of `law`, up to a factor.
  std::vector<double> emission;
  /// The log probability of this count, given the earlier ones.
  double log_p = 0;
};

/// Without `observe`, the model's counts are exact. The functions throw a `RunError` past the
/// budget, and an `InputError` if the population reaches rates that are not valid.
class Filter {
 public:
  /// The filter keeps `index` at the count that it is working on, and then at their number.
  Filter(const FixedModel& model, const CountSeries& series, Budget& budget, std::size_t& index)
      : model_(model), series_(series), budget_(budget), index_(index), cache_(model.process) {}

  /// Returns the log likelihood, or minus infinity once it is at most `floor`. A count whose
  /// probability is under about e^-600 is taken to be impossible.
  double log_likelihood(double floor);
  /// Returns the same in one pass on narrower windows, with estimates for counts that are costly
  /// or far in a tail.
  double estimate(double floor);

  /// Returns the state after each count. Throws a `RunError` if the counts are impossible.
  std::vector<FilteredCount> filtered();
  /// Returns the law of the population at each count given all of them, from `filtered`'s result.
  std::vector<Piece> smoothed(const std::vector<FilteredCount>& filtered);

 private:
  struct Settings;
  struct Window;

  std::optional<double> pass(const Settings& settings, double floor);
  double log_flat_weight(std::int64_t n) const;
  std::vector<double> log_first_weights(const CountLaw* first, std::int64_t low,
                                        std::int64_t high) const;
  double start(const Settings& settings);
  Window next_window(const Settings& settings);
  double advance(const Settings& settings, const Window& window, Budget& budget, bool& is_resolved);
  std::optional<double> advance_as_normal(const Settings& settings);
  void leave_normal();
  double advance_or_estimate(const Settings& settings);
  double log_emission(std::int64_t n) const;
  double set_emission(std::int64_t low, std::int64_t high, Budget& budget);
  double condition();

  const FixedModel& model_;
  const CountSeries& series_;
  Budget& budget_;
  std::size_t& index_;
  RateCache cache_;
  WindowedLaw law_;
  /// In an estimate, this stands in for a law that is costly to carry.
  std::optional<NormalLaw> normal_;
  std::vector<double> emission_;
  /// Where `filtered` collects its result.
  std::vector<FilteredCount>* record_ = nullptr;
  /// The depth of the last pass, which the smoother needs too.
  double depth_ = 0;
};

}  // namespace tallywalk
