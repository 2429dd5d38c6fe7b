// Reads birth-death studies, and writes their results.
#pragma once

#include "host/io/study_reader.hpp"
#include "host/io/tidy_tables.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

/// The keys model, birth, death, parameters and data.
BirthDeath read_birth_death_model(StudyReader& reader);
Study read_birth_death(StudyReader& reader);

void add_fields(Json& json, const BirthDeathResult& result);
std::string summarize(const BirthDeathResult& result);
void add_tables(TidyTables& tables, const BirthDeathResult& result);

}  // namespace tallywalk
