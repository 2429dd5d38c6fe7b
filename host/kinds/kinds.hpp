// The list of the kinds of study, and the functions that take a study of any kind.
#pragma once

#include "host/kinds/kind.hpp"
#include "host/schedule/communicator.hpp"

namespace tallywalk {

const std::vector<Kind>& kinds();

/// The kind that a study file names.
const Kind& kind_of(const Value& document);
/// The first kind with this type of study or result. Kinds that share a type differ only in how
/// they are read.
const Kind& kind_of(const Study& study);
const Kind& kind_of(const Result& result);

/// These give the outputs of a result's kind, followed by the result's own `Outcome::tables`.
void add_all_fields(Json& json, const Result& result);
void add_all_tables(TidyTables& tables, const Result& result);
std::string whole_summary(const Result& result);

/// Prepares a study of any kind. Without a `point`, the streams' key is the study's seed, and
/// each point of a sweep has a key of its own.
std::unique_ptr<Job> make_job(const Study& study, kernels::SweepPoint point = {});

/// Runs a study across the ranks, if there are any. Only rank 0 gets the result.
std::optional<Result> run_study(const Study& study, const Options& options, Communicator* ranks);

}  // namespace tallywalk
