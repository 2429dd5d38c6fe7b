// Reads studies of Markov chains and of discrete Metropolis-Hastings, and writes their results.
#pragma once

#include "host/kinds/io.hpp"

namespace tallywalk {

Kind markov_chain_kind();
Kind discrete_metropolis_kind();

/// Whether `result.exact` is filled in, which it is not under `reference = false`.
inline bool has_reference(const FiniteChainResult& result) {
  return !result.exact.classes.empty();
}

void add_fields(Json& json, const FiniteChainResult& result);
std::string summarize(const FiniteChainResult& result);
void add_tables(TidyTables& tables, const FiniteChainResult& result);
void add_figures(PointSummary& summary, const FiniteChainResult& result);
PageContent page_content(const FiniteChainResult& result);

}  // namespace tallywalk
