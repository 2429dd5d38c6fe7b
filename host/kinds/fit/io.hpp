// Reads fits, and writes their results.
#pragma once

#include "host/kinds/io.hpp"

namespace tallywalk {

Kind fit_kind();

void add_fields(Json& json, const FitResult& result);
std::string summarize(const FitResult& result);
void add_tables(TidyTables& tables, const FitResult& result);
PageContent page_content(const FitResult& result);
void add_figures(PointSummary& summary, const FitResult& result);

}  // namespace tallywalk
