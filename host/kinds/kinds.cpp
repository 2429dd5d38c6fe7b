#include "host/kinds/kinds.hpp"

#include <algorithm>

#include "host/io/json.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/finite_chain/io.hpp"
#include "host/kinds/fit/io.hpp"
#include "host/kinds/mcmc/io.hpp"
#include "host/kinds/reactions/io.hpp"
#include "host/schedule/scheduler.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all = {
      birth_death_kind(),          //
      markov_chain_kind(),         //
      discrete_metropolis_kind(),  //
      metropolis_kind(),           //
      gibbs_kind(),                //
      fit_kind(),                  //
      reactions_kind(),            //
  };
  return all;
}

const Kind& kind_of(const Value& document) {
  std::vector<std::string> names;
  std::ranges::transform(kinds(), std::back_inserter(names), &Kind::name);
  return kinds()[document.require("kind", R"("birth-death")").choice(names)];
}

const Kind& kind_of(const Study& study) {
  return *std::ranges::find_if(kinds(), [&](const Kind& kind) { return kind.has_study(study); });
}

const Kind& kind_of(const Result& result) {
  return *std::ranges::find_if(kinds(), [&](const Kind& kind) { return kind.has_result(result); });
}

void add_all_fields(Json& json, const Result& result) {
  kind_of(result).add_fields(json, result);
  for (const ResultTable& table : outcome(result).tables) {
    for (std::size_t k = 0; k < table.columns.size(); ++k) {
      Json& column = json[table.name][table.columns[k]] = Json::array();
      for (const std::vector<double>& row : table.rows) {
        column.push_back(row.at(k));
      }
    }
  }
}

void add_all_tables(TidyTables& tables, const Result& result) {
  kind_of(result).add_tables(tables, result);
  for (const ResultTable& table : outcome(result).tables) {
    columns_of(table).add_to(tables, table.name);
  }
}

std::string whole_summary(const Result& result) {
  std::string text = kind_of(result).summarize(result);
  for (const ResultTable& table : outcome(result).tables) {
    text += "\n" + table.name + "\n" + columns_of(table).text() + "\n";
  }
  return text;
}

std::unique_ptr<Job> make_job(const Study& study, kernels::SweepPoint point) {
  const FloatingPointScope scope;
  return kind_of(study).make_job(study, point);
}

std::optional<Result> run_study(const Study& study, const Options& options, Communicator* ranks) {
  std::unique_ptr<Job> job;
  run_collectively(ranks, [&] { cancellable(options, [&] { job = make_job(study); }); });
  return run_to_result(plan_of(*job), options, ranks);
}

Result run(const Study& study, const Options& options) {
  const FloatingPointScope scope;
  return *run_study(study, options, nullptr);
}

Result exact(const Study& study) {
  const FloatingPointScope scope;
  return kind_of(study).solve(study);
}

Outcome& outcome(Result& result) {
  return std::visit([](Outcome& base) -> Outcome& { return base; }, result);
}

const Outcome& outcome(const Result& result) {
  return *std::visit([](const Outcome& base) { return &base; }, result);
}

}  // namespace tallywalk
