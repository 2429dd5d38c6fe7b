// Reads reaction studies, and writes their results.
#pragma once

#include "host/kinds/io.hpp"

namespace tallywalk {

Kind reactions_kind();

/// Reads the key `uncertain`, which birth-death studies have too.
Uncertainty read_uncertain(StudyReader& reader);

void add_fields(Json& json, const ReactionResult& result);
std::string summarize(const ReactionResult& result);
void add_tables(TidyTables& tables, const ReactionResult& result);
void add_figures(PointSummary& summary, const ReactionResult& result);
PageContent page_content(const ReactionResult& result);

}  // namespace tallywalk
