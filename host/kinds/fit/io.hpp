// Reads fits, and writes their results.
#pragma once

#include "host/io/study_reader.hpp"
#include "host/io/tidy_tables.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

Study read_fit(StudyReader& reader);

void add_fields(Json& json, const FitResult& result);
std::string summarize(const FitResult& result);
void add_tables(TidyTables& tables, const FitResult& result);

}  // namespace tallywalk
