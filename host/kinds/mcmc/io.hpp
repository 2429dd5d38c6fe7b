// Reads Metropolis and Gibbs studies, and writes their results.
#pragma once

#include <cmath>

#include "host/kinds/io.hpp"

namespace tallywalk {

/// One text may stand for a list of one.
std::vector<std::string> read_texts(const Value& value);
decltype(Sampling::initial) read_initial(const Value& initial);
/// The keys `keep` and `thin`.
Keys keeping_keys();
/// Reads `seed`, `keep` and `thin`.
void read_keeping(StudyReader& reader, Sampling& sampling);
Kind metropolis_kind();
Kind gibbs_kind();

inline double sd_of(const Posterior& sample, std::size_t k) {
  return sample.sd[k];
}
inline double sd_of(const TargetMoments& exact, std::size_t k) {
  return std::sqrt(exact.covariance[k][k]);
}

void add_fields(Json& json, const SamplerResult& result);
std::string summarize(const SamplerResult& result);
void add_tables(TidyTables& tables, const SamplerResult& result);
void add_figures(PointSummary& summary, const SamplerResult& result);
PageContent page_content(const SamplerResult& result);

/// The diagnostics of the `shown` variables, or by default of all.
Columns diagnostics_table(const std::vector<std::string>& names, const Diagnostics& diagnostics,
                          const std::vector<std::size_t>& shown = {});
/// What the command `diagnose` prints.
std::string diagnostics_json(const Draws& draws, const Diagnostics& diagnostics);
std::string diagnostics_summary(const Draws& draws, const Diagnostics& diagnostics,
                                const std::vector<std::size_t>& shown = {});

}  // namespace tallywalk
