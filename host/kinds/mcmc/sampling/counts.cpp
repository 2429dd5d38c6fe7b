#include "host/kinds/mcmc/sampling/counts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace tallywalk {
namespace {

std::uint64_t to_word(double value) {
  return std::bit_cast<std::uint64_t>(value);
}

double to_real(std::uint64_t word) {
  return std::bit_cast<double>(word);
}

void check_same_pilot(const PilotReport& first, const PilotReport& second) {
  if (first.steps != second.steps) {
    throw InputError(fmt::format("parts of this run have {} and {} steps, so they cannot be joined",
                                 first.steps, second.steps),
                     "steps",
                     "the default depends on chains below 128; give steps, to add chains later");
  }
  Words first_words;
  Words second_words;
  first.save(first_words);
  second.save(second_words);
  if (first_words != second_words) {
    throw InputError("parts of this run had different pilots, so they cannot be joined", "",
                     "run every part with the same build, on the same kind of processor");
  }
}

}  // namespace

SamplerCounts::SamplerCounts(const SamplerModel& model, const Schedule& schedule)
    : first_version_{.warmup = schedule.warmup == Sampling::automatic ? 0 : schedule.warmup,
                     .steps = schedule.steps,
                     .groups_share_starts = schedule.has_random_start,
                     .is_from_first_version = true},
      variables_(model.size()) {
  for (int k = 0; k < model.reported_size(); ++k) {
    first_version_.columns.push_back({.is_discrete = model.is_discrete(k)});
  }
}

void SamplerCounts::add(std::vector<std::uint64_t> words,
                        const std::shared_ptr<const PilotReport>& pilot) {
  if (words.empty()) {
    return;
  }
  if (words_.empty()) {
    words_ = std::move(words);
    pilot_ = pilot;
    return;
  }
  if (pilot != pilot_) {
    check_same_pilot(*pilot_, *pilot);
  }
  std::ranges::transform(words_, words, words_.begin(), std::plus());
}

void SamplerCounts::keep(std::uint64_t first_chain, std::span<const double> draws,
                         std::size_t each) {
  for (auto chain = draws.begin(); chain != draws.end(); chain += each) {
    kept_[first_chain++].assign(chain, chain + each);
  }
}

void SamplerCounts::merge(const SamplerCounts& other) {
  add(other.words_, other.pilot_);
  kept_.insert(other.kept_.begin(), other.kept_.end());
}

// Most words are 0, so the others go as pairs of a place and a value.
void SamplerCounts::save(Words& words) const {
  words.push_back(pilot_ ? 1 : 0);
  if (pilot_) {
    pilot_->save(words);
  }
  Words pairs;
  for (std::uint64_t place = 0; place < words_.size(); ++place) {
    if (words_[place] != 0) {
      pairs.insert(pairs.end(), {place, words_[place]});
    }
  }
  append_list(words, pairs);
  words.push_back(kept_.size());
  for (const auto& [chain, draws] : kept_) {
    words.insert(words.end(), {chain, draws.size()});
    std::ranges::transform(draws, std::back_inserter(words), to_word);
  }
}

// Version 0.1.0 stored only the standardisations, and binned by them as well.
std::optional<PilotReport> SamplerCounts::load_first_version(WordReader& words) const {
  const std::uint64_t count = words.word();
  if (count == 0) {
    return std::nullopt;
  }
  PilotReport report = first_version_;
  WordReader::expect(count == report.columns.size());
  for (PilotReport::Column& column : report.columns) {
    column.standardisation = {to_real(words.word()), to_real(words.word())};
    const auto [centre, inverse_unit] = column.standardisation;
    column.binning = {centre, inverse_unit, INFINITY, centre, 7};
  }
  return report;
}

void SamplerCounts::load(WordReader& words) {
  std::optional<PilotReport> report;
  if (words.version() == 1) {
    report = load_first_version(words);
  } else if (words.word() != 0) {
    report = PilotReport::load(words);
  }
  if (report) {
    WordReader::expect(
        report->columns.size() == first_version_.columns.size() && report->steps > 0 &&
        report->steps <= max_sampler_steps && report->monitored.size() <= variables_ + 1 &&
        std::ranges::all_of(report->monitored, [&](std::uint64_t k) { return k <= variables_; }));
    pilot_ = std::make_shared<const PilotReport>(std::move(*report));
    words_.resize(layout().size());
  }
  for (WordReader pairs(words.list()); !pairs.finished();) {
    const std::uint64_t place = pairs.word();
    WordReader::expect(place < words_.size());
    words_[place] = pairs.word();
  }
  for (std::uint64_t left = words.word(); left > 0; --left) {
    std::vector<double>& draws = kept_[words.word()];
    std::ranges::transform(words.list(), std::back_inserter(draws), to_real);
  }
}

std::span<const std::uint64_t> SamplerCounts::histogram(int k) const {
  return {&words_[layout().histogram(k)], layout().columns.bins()};
}

Draws SamplerCounts::draws(const std::vector<std::string>& names, std::uint64_t length) const {
  Draws result{names, kept_.size(), length, std::vector<std::vector<double>>(names.size())};
  for (std::size_t k = 0; k < names.size(); ++k) {
    result.values[k].reserve(kept_.size() * length);
    for (const auto& [chain, draws] : kept_) {
      WordReader::expect(draws.size() == length * names.size());
      const auto first = draws.begin() + k * length;
      result.values[k].insert(result.values[k].end(), first, first + length);
    }
  }
  return result;
}

}  // namespace tallywalk
