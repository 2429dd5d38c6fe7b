// Reads studies of Markov chains and of discrete Metropolis-Hastings, and writes their results.
#pragma once

#include "host/io/study_reader.hpp"
#include "host/io/tidy_tables.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

Study read_markov_chain(StudyReader& reader);
Study read_discrete_metropolis(StudyReader& reader);

void add_fields(Json& json, const FiniteChainResult& result);
std::string summarize(const FiniteChainResult& result);
void add_tables(TidyTables& tables, const FiniteChainResult& result);

}  // namespace tallywalk
