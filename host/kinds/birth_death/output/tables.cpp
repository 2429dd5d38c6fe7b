#include <fmt/format.h>

#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/birth_death/output/laws.hpp"

namespace tallywalk {
namespace {

void add_moments(TidyTables& tables, const std::string& source, const Population& population,
                 const std::vector<double>& mean_se) {
  std::vector<std::string> columns = {"time", "source", "mean", "mean_se", "variance", "extinct"};
  for (const double level : quantile_levels) {
    columns.push_back(fmt::format("q{}", level));
  }
  for (std::size_t k = 0; k < population.times.size(); ++k) {
    std::vector<Cell> row = {population.times[k],    source,
                             population.mean[k],     entry(mean_se, k),
                             population.variance[k], population.extinct[k]};
    for (const std::vector<double>& quantile : population.quantiles) {
      row.push_back(entry(quantile, k));
    }
    tables.table("moments", columns).row(row);
  }
}

void add_laws(TidyTables& tables, const BirthDeathResult& result) {
  for (std::size_t time = 0; time < result.times.size(); ++time) {
    TidyTable& table = tables.table("distribution", {"time", "state", "width", "count", "exact_p"});
    const PairedLaws laws = whole_laws(result, time);
    for (std::size_t k = 0; k < laws.size; ++k) {
      table.row({result.times[time], laws.first + static_cast<std::int64_t>(k) * laws.width,
                 laws.width, entry(laws.counts, k), entry(laws.p, k)});
    }
  }
}

void add_paths(TidyTables& tables, const std::vector<Path>& paths) {
  for (std::size_t number = 0; number < paths.size(); ++number) {
    TidyTable& table = tables.table("paths", {"trajectory", "time", "state"});
    for (std::size_t k = 0; k < paths[number].times.size(); ++k) {
      table.row({number, paths[number].times[k], paths[number].states[k]});
    }
  }
}

void add_arrivals(TidyTables& tables, const std::string& source, const std::vector<double>& times,
                  std::int64_t state, const std::vector<double>& cdf) {
  for (std::size_t k = 0; k < times.size(); ++k) {
    tables.table("first_passage", {"time", "source", "state", "cdf"})
        .row({times[k], source, state, cdf[k]});
  }
}

void add_first_passage(TidyTables& tables, const BirthDeathExact& exact) {
  for (const PassageEnd& end : exact.first_passage->ends) {
    add_arrivals(tables, "exact", exact.times, end.state, end.cdf);
    tables.table("ends", {"state", "probability", "mean", "log_mean"})
        .row({end.state, end.probability, end.mean, end.log_mean});
  }
}

void add_long_run_law(TidyTables& tables, const std::string& name, const std::optional<Law>& law) {
  if (!law) {
    return;
  }
  TidyTable& table = tables.table("long_run", {"law", "state", "width", "p"});
  for (std::int64_t state = law->first; state <= law->last(); state += law->width) {
    table.row({name, state, law->width, law->at(state)});
  }
}

void add_reference(TidyTables& tables, const BirthDeathExact& exact) {
  add_moments(tables, "exact", exact, {});
  transitions_table(exact.transitions).add_to(tables, "transitions");
  if (exact.first_passage) {
    add_first_passage(tables, exact);
  }
  add_long_run_law(tables, "stationary", exact.stationary);
  add_long_run_law(tables, "quasi_stationary", exact.quasi_stationary);
  for (std::size_t k = 0; k < exact.distance.size(); ++k) {
    tables.table("distance", {"time", "distance"}).row({exact.times[k], exact.distance[k]});
  }
}

}  // namespace

void add_tables(TidyTables& tables, const BirthDeathResult& result) {
  if (result.empirical) {
    add_moments(tables, "empirical", *result.empirical, result.empirical->mean_se);
    add_paths(tables, result.empirical->paths);
    for (const Arrivals& end : result.empirical->ends) {
      add_arrivals(tables, "empirical", result.times, end.state, end.cdf);
    }
  }
  if (result.exact) {
    add_reference(tables, *result.exact);
  }
  add_laws(tables, result);
}

}  // namespace tallywalk
