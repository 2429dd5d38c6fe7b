// What real-valued chains add up to.
#pragma once

#include <map>
#include <vector>

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/schedule/job.hpp"
#include "kernels/mcmc/step/parameters.hpp"

namespace tallywalk {

/// Histograms and exact sums, which merge by adding words, and the draws of the kept chains.
class SamplerCounts {
 public:
  SamplerCounts(int variables, const Schedule& schedule);

  /// `words` were counted in `standardisations`, and are laid out as `kernels::TallyWords` says.
  void add(std::vector<std::uint64_t> words,
           const std::vector<kernels::Standardisation>& standardisations);
  /// The draws of whole chains from `first_chain` on, by chain and then variable.
  void keep(std::uint64_t first_chain, std::span<const double> draws);

  void merge(const SamplerCounts& other);
  void save(Words& words) const;
  void load(WordReader& words);

  kernels::TallyWords layout() const { return {variables_}; }
  const std::vector<kernels::Standardisation>& standardisations() const {
    return standardisations_;
  }
  std::span<const std::uint64_t> histogram(int k) const;
  /// The exact sum that begins at a word of the `layout`.
  double sum(std::uint64_t word) const { return kernels::exact_sum_value(&words_[word]); }
  Draws draws(const std::vector<std::string>& names) const;

 private:
  int variables_;
  std::uint64_t kept_length_;
  /// Both are empty until something is added.
  std::vector<std::uint64_t> words_;
  std::vector<kernels::Standardisation> standardisations_;
  std::map<std::uint64_t, std::vector<double>> kept_;
};

using SamplerTally = TallyOf<SamplerCounts>;

}  // namespace tallywalk
