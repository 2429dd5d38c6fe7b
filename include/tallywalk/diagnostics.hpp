// Convergence diagnostics for the draws of any sampler.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// The draws of some variables in chains of equal length.
struct Draws {
  std::vector<std::string> variables;
  std::size_t chains = 0;
  /// The length is the number of draws in each chain.
  std::size_t length = 0;
  /// Each variable has a list, in which draw t of chain c is entry c*length + t.
  std::vector<std::vector<double>> values = {};
  /// These say what a reader left out or noticed. `diagnose` passes them on.
  std::vector<std::string> notes = {};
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

/// Reads a CSV file of draws: a wide table, a long one, or CmdStan's output.
Draws read_draws(const std::filesystem::path& path);

/// Reads several such files, each with one chain or more of the same variables.
Draws read_draws(std::span<const std::filesystem::path> paths);

/// Returns the draws in a wide or a long table, whose columns are named as in a file.
Draws draws_in(const DataTable& table);

/// Computes the diagnostics. With `superchains`, that many equal runs of consecutive chains each
/// share a start.
Diagnostics diagnose(const Draws& draws, std::size_t superchains = 0);

}  // namespace tallywalk
