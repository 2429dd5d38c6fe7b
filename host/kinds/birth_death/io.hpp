// Reads birth-death studies, and writes their results.
#pragma once

#include "host/kinds/io.hpp"

namespace tallywalk {

/// The keys that give a process's rates, which `read_birth_death_model` reads.
Keys rate_keys();
BirthDeath read_birth_death_model(StudyReader& reader);
Kind birth_death_kind();

Columns transitions_table(const std::vector<TransitionProbability>& list);

void add_fields(Json& json, const BirthDeathResult& result);
std::string summarize(const BirthDeathResult& result);
void add_tables(TidyTables& tables, const BirthDeathResult& result);
void add_figures(PointSummary& summary, const BirthDeathResult& result);
PageContent page_content(const BirthDeathResult& result);

}  // namespace tallywalk
