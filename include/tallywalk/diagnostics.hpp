// How far the draws of any sampler can be trusted.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace tallywalk {

/// Chains of equal length.
struct Draws {
  std::vector<std::string> variables;
  std::size_t chains = 0;
  /// Draws in each chain.
  std::size_t length = 0;
  /// By variable; draw t of chain c is entry c*length + t.
  std::vector<std::vector<double>> values = {};
};

/// Every list follows the variables. NaN stands for undefined, and a note says why.
struct Diagnostics {
  /// Rank-normalised split R-hat, effective sample sizes and the error of the mean, as in Vehtari
  /// and others (2021). The tail ESS is the smaller of those of the 5% and 95% quantiles.
  std::vector<double> rhat;
  std::vector<double> ess_bulk;
  std::vector<double> ess_tail;
  std::vector<double> mcse_mean;
  /// Nested R-hat (Margossian and others 2024), where groups of chains share their start.
  std::vector<double> nested_rhat;
  std::vector<std::string> notes;
};

/// Reads a CSV file with the columns chain and draw, and one for each variable.
Draws read_draws(const std::filesystem::path& path);

/// With `superchains`, that many equal runs of consecutive chains each share a start.
Diagnostics diagnose(const Draws& draws, std::size_t superchains = 0);

}  // namespace tallywalk
