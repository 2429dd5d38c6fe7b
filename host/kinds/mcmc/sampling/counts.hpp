// What real-valued chains add up to.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/kinds/mcmc/sampling/pilot_report.hpp"
#include "host/schedule/job.hpp"

namespace tallywalk {

/// Histograms and exact sums, which merge by adding words, and the draws of the kept chains.
class SamplerCounts {
 public:
  SamplerCounts(const SamplerModel& model, const Schedule& schedule);

  /// Adds `words` that are laid out as `kernels::TallyWords` says, and were counted under `pilot`.
  void add(std::vector<std::uint64_t> words, const std::shared_ptr<const PilotReport>& pilot);
  /// Stores the draws of whole chains from `first_chain` on, which have `each` values a chain.
  void keep(std::uint64_t first_chain, std::span<const double> draws, std::size_t each);

  void merge(const SamplerCounts& other);
  void save(Words& words) const;
  void load(WordReader& words);

  // The rest needs a tally of at least one chain.

  const PilotReport& pilot() const { return *pilot_; }
  kernels::TallyWords layout() const { return {pilot_->shape()}; }
  std::span<const std::uint64_t> histogram(int k) const;
  /// Returns the exact sum that begins at a word of the `layout`.
  double sum(std::uint64_t word) const { return kernels::exact_sum_value(&words_[word]); }
  Draws draws(const std::vector<std::string>& names, std::uint64_t length) const;

 private:
  std::optional<PilotReport> load_first_version(WordReader& words) const;

  /// The report that a tally of version 0.1.0 implies, but for its standardisations.
  PilotReport first_version_;
  std::uint64_t variables_;
  /// Both are empty until something is added.
  std::shared_ptr<const PilotReport> pilot_;
  std::vector<std::uint64_t> words_;
  std::map<std::uint64_t, std::vector<double>> kept_;
};

using SamplerTally = TallyOf<SamplerCounts>;

}  // namespace tallywalk
