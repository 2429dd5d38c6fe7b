#include "host/kinds/mcmc/sampling/counts.hpp"

#include <algorithm>
#include <bit>

namespace tallywalk {
namespace {

std::uint64_t to_word(double value) {
  return std::bit_cast<std::uint64_t>(value);
}

double to_real(std::uint64_t word) {
  return std::bit_cast<double>(word);
}

}  // namespace

SamplerCounts::SamplerCounts(int variables, const Schedule& schedule)
    : variables_(variables), kept_length_(schedule.kept_length()) {}

void SamplerCounts::add(std::vector<std::uint64_t> words,
                        const std::vector<kernels::Standardisation>& standardisations) {
  if (words.empty()) {
    return;
  }
  if (words_.empty()) {
    words_ = std::move(words);
    standardisations_ = standardisations;
    return;
  }
  if (!std::ranges::equal(standardisations, standardisations_,
                          [](kernels::Standardisation a, kernels::Standardisation b) {
                            return a.centre == b.centre && a.inverse_unit == b.inverse_unit;
                          })) {
    throw InputError("parts of this run had different pilots, so they cannot be joined", "",
                     "run every part with the same build, on the same kind of processor");
  }
  std::ranges::transform(words_, words, words_.begin(), std::plus());
}

void SamplerCounts::keep(std::uint64_t first_chain, std::span<const double> draws) {
  const std::size_t each = kept_length_ * variables_;
  for (auto chain = draws.begin(); chain != draws.end(); chain += each) {
    kept_[first_chain++].assign(chain, chain + each);
  }
}

void SamplerCounts::merge(const SamplerCounts& other) {
  add(other.words_, other.standardisations_);
  kept_.insert(other.kept_.begin(), other.kept_.end());
}

// Most words are 0, so the others go as pairs of a place and a value.
void SamplerCounts::save(Words& words) const {
  words.push_back(standardisations_.size());
  for (const auto [centre, inverse_unit] : standardisations_) {
    words.insert(words.end(), {to_word(centre), to_word(inverse_unit)});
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

void SamplerCounts::load(WordReader& words) {
  const std::uint64_t standardisations = words.word();
  WordReader::expect(standardisations == 0 ||
                     standardisations == static_cast<std::uint64_t>(variables_));
  while (standardisations_.size() < standardisations) {
    standardisations_.push_back({to_real(words.word()), to_real(words.word())});
  }
  words_.resize(standardisations == 0 ? 0 : layout().size());
  for (WordReader pairs(words.list()); !pairs.finished();) {
    const std::uint64_t place = pairs.word();
    WordReader::expect(place < words_.size());
    words_[place] = pairs.word();
  }
  for (std::uint64_t left = words.word(); left > 0; --left) {
    std::vector<double>& draws = kept_[words.word()];
    std::ranges::transform(words.list(), std::back_inserter(draws), to_real);
    WordReader::expect(draws.size() == kept_length_ * variables_);
  }
}

std::span<const std::uint64_t> SamplerCounts::histogram(int k) const {
  return {&words_[layout().histogram(k)], kernels::histogram_bins};
}

Draws SamplerCounts::draws(const std::vector<std::string>& names) const {
  Draws result{names, kept_.size(), kept_length_, std::vector<std::vector<double>>(variables_)};
  for (int k = 0; k < variables_; ++k) {
    result.values[k].reserve(kept_.size() * kept_length_);
    for (const auto& [chain, draws] : kept_) {
      const auto first = draws.begin() + k * kept_length_;
      result.values[k].insert(result.values[k].end(), first, first + kept_length_);
    }
  }
  return result;
}

}  // namespace tallywalk
