#include "host/kinds/finite_chain/reference/estimate_error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "host/kinds/finite_chain/reference/analysis.hpp"

namespace tallywalk {
namespace {

constexpr int replicates = 64;
constexpr std::uint32_t most_replicated_states = 32;

/// Moves the logarithm of each count up or down by its standard error, as in a wild bootstrap. The
/// rows then have the multinomial covariance to first order, and the same moves are possible.
SparseRows perturbed_matrix(const ChainEstimate& estimate, std::mt19937& signs) {
  SparseRows rows;
  for (std::size_t k = 0; k < estimate.entries.size(); ++k) {
    const ChainEstimate::Entry& entry = estimate.entries[k];
    const double count = std::max(static_cast<double>(entry.count), 1.0);
    rows.add(entry.to, count * std::exp((signs() % 2 == 0 ? 1 : -1) / std::sqrt(count)));
    if (k + 1 == estimate.entries.size() || estimate.entries[k + 1].from != entry.from) {
      const auto row = std::span(rows.value).subspan(rows.bounds.back());
      const double total = std::accumulate(row.begin(), row.end(), 0.0);
      std::ranges::transform(row, row.begin(), [&](double weight) { return weight / total; });
      rows.end_row();
    }
  }
  return rows;
}

/// Lists of answers, each under the words that follow its error in the note.
using Answers = std::map<std::string, std::vector<double>>;

Answers answers_of(const FiniteChainExact& exact) {
  Answers answers;
  std::vector<double>& at_times = answers["a chance at a given time"];
  for (const std::vector<double>& law : exact.at_times) {
    at_times.insert(at_times.end(), law.begin(), law.end());
  }
  if (const auto& passage = exact.first_passage) {
    answers["the chance of arrival"] = {passage->probability};
    answers["the mean steps to arrival"] = {std::isnan(passage->mean) ? 0 : passage->mean};
  } else {
    answers["a long-run share"] = exact.limit;
    answers["the mean steps to absorption"] = {exact.mean_steps_to_absorption.value_or(0)};
  }
  return answers;
}

/// Returns the largest standard error among each list of answers.
std::vector<std::string> replicated_errors(const ChainModel& model, ChainEnsemble ensemble,
                                           const Answers& answers) {
  ensemble.warmup = 0;
  ensemble.steps = ensemble.times.empty() ? 1 : std::max<std::uint64_t>(ensemble.times.back(), 1);
  std::mt19937 signs;  // NOLINT(bugprone-random-generator-seed): the note must not vary.
  Answers squares;
  for (int replicate = 0; replicate < replicates; ++replicate) {
    const auto other = std::make_shared<ChainModel>(model);
    other->matrix = perturbed_matrix(*model.estimate, signs);
    for (const auto& [what, values] : answers_of(analyse(other, ensemble))) {
      const std::vector<double>& own = answers.at(what);
      squares[what].resize(std::max<std::size_t>(own.size(), 1));
      for (std::size_t k = 0; k < std::min(own.size(), values.size()); ++k) {
        squares[what][k] += std::pow(values[k] - own[k], 2) / replicates;
      }
    }
  }
  std::vector<std::string> errors;
  for (const auto& [what, variances] : squares) {
    if (const double error = std::sqrt(std::ranges::max(variances)); error > 1e-9) {
      errors.push_back(
          fmt::format("{}{:.2g} in {}", variances.size() > 1 ? "up to " : "", error, what));
    }
  }
  return errors;
}

}  // namespace

std::string estimate_error_note(const ChainModel& model, const ChainEnsemble& ensemble,
                                const FiniteChainExact& exact) {
  std::vector<std::string> errors;
  if (model.size() <= most_replicated_states) {
    errors = replicated_errors(model, ensemble, answers_of(exact));
  }
  if (errors.empty()) {
    double largest = 0;
    for (const ChainEstimate::Entry& entry : model.estimate->entries) {
      largest = std::fmax(largest, entry.se);
    }
    errors = {fmt::format("up to {:.2g} in an entry of the matrix", largest)};
  }
  return fmt::format(
      "The exact answers and the verdict hold for the estimated matrix, not for the true one. The "
      "data leave a standard error of {}, and a move that was never seen counts as impossible.",
      fmt::join(errors, ", "));
}

}  // namespace tallywalk
