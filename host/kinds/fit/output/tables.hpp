// The small tables that both a fit's summary and its CSV files show.
#pragma once

#include "host/io/terminal.hpp"
#include "tallywalk/fit.hpp"

namespace tallywalk {

Columns estimates_table(const FitResult& result);

/// Returns the sentences that open the summary and the page of a model that its counts reject.
std::string rejection(const FitResult& result);

}  // namespace tallywalk
