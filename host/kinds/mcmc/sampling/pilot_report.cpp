#include "host/kinds/mcmc/sampling/pilot_report.hpp"

#include <bit>

namespace tallywalk {
namespace {

void append_reals(Words& words, const std::vector<double>& values) {
  for (const double value : values) {
    words.push_back(std::bit_cast<std::uint64_t>(value));
  }
}

double read_real(WordReader& words) {
  return std::bit_cast<double>(words.word());
}

int read_small(WordReader& words, std::uint64_t most) {
  const std::uint64_t word = words.word();
  WordReader::expect(word <= most);
  return static_cast<int>(word);
}

bool read_flag(WordReader& words) {
  return read_small(words, 1) == 1;
}

}  // namespace

void PilotReport::save(Words& words) const {
  words.insert(words.end(), {warmup, steps, columns.size()});
  for (const auto& [standardisation, binning, is_discrete, sd] : columns) {
    append_reals(words, {standardisation.centre, standardisation.inverse_unit, binning.origin,
                         binning.inverse_unit, binning.split, binning.upper_origin});
    words.push_back(binning.octave_bits);
    words.push_back(is_discrete ? 1 : 0);
    append_reals(words, {sd});
  }
  append_list(words, monitored);
  for (const bool flag : {groups_share_starts, has_mixed, is_from_first_version}) {
    words.push_back(flag ? 1 : 0);
  }
  append_text(words, objection);
  words.push_back(proposal_covariance.size());
  for (const std::vector<double>& row : proposal_covariance) {
    append_reals(words, row);
  }
  append_reals(words, {leapfrog_steps});
}

PilotReport PilotReport::load(WordReader& words) {
  PilotReport report{.warmup = words.word(), .steps = words.word()};
  for (std::uint64_t left = words.length(); left > 0; --left) {
    report.columns.push_back({{read_real(words), read_real(words)},
                              {read_real(words), read_real(words), read_real(words),
                               read_real(words), read_small(words, 7)},
                              read_flag(words),
                              read_real(words)});
  }
  const auto monitored = words.list();
  report.monitored.assign(monitored.begin(), monitored.end());
  report.groups_share_starts = read_flag(words);
  report.has_mixed = read_flag(words);
  report.is_from_first_version = read_flag(words);
  report.objection = words.text();
  report.proposal_covariance.resize(words.length());
  for (std::vector<double>& row : report.proposal_covariance) {
    while (row.size() < report.proposal_covariance.size()) {
      row.push_back(read_real(words));
    }
  }
  report.leapfrog_steps = read_real(words);
  return report;
}

}  // namespace tallywalk
