#include "host/kinds/reactions/sampling/counts.hpp"

namespace tallywalk {

ReactionCounts::ReactionCounts(const ReactionModel& model) {
  const std::size_t observed = model.times.size() * model.reported.size();
  const std::size_t outcomes = model.outcomes.size() + (model.given ? 1 : 0);
  const std::size_t bins = max_law_entries(observed);
  cells.reserve(observed + outcomes);
  for (std::size_t cell = 0; cell < observed; ++cell) {
    const bool is_species = static_cast<int>(cell % model.reported.size()) < model.species;
    cells.emplace_back(bins, is_species ? 0 : std::min<std::size_t>(bins, 8192));
  }
  const std::size_t outcome_bins = max_law_entries(outcomes);
  cells.resize(observed + outcomes, {outcome_bins, outcome_bins});
}

void ReactionCounts::merge(const ReactionCounts& other) {
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    cells[cell].merge(other.cells[cell]);
  }
  std::ranges::transform(checksums, other.checksums, checksums.begin(), std::plus());
}

void ReactionCounts::save(Words& words) const {
  words.insert(words.end(), checksums.begin(), checksums.end());
  for (const ValueCounts& cell : cells) {
    cell.save(words);
  }
}

void ReactionCounts::load(WordReader& words) {
  std::ranges::copy(words.take(checksums.size()), checksums.begin());
  for (ValueCounts& cell : cells) {
    cell.load(words);
  }
}

ReactionSample ReactionCounts::sample(const ReactionModel& model) const {
  ReactionSample sample;
  sample.species = model.reported;
  sample.times = model.times;
  sample.quantities.resize(model.reported.size());
  auto cell = cells.begin();
  for (std::size_t time = 0; time < model.times.size(); ++time) {
    for (std::vector<SampledQuantity>& by_time : sample.quantities) {
      by_time.push_back(cell++->summary());
    }
  }
  sample.trajectories = sample.quantities[0][0].count;
  auto eligible = static_cast<double>(sample.trajectories);
  if (model.given) {
    sample.given = cells.back().summary().mean;
    eligible = std::round(eligible * *sample.given);
  }
  for (const ModelOutcome& outcome : model.outcomes) {
    auto& summary =
        sample.outcomes.emplace_back(PathOutcome<SampledQuantity>{cell++->summary(), outcome.name});
    if (outcome.kind == ModelOutcome::first) {
      summary.share = static_cast<double>(summary.count) / eligible;
    }
  }
  return sample;
}

}  // namespace tallywalk
