#include "host/kinds/finite_chain/io.hpp"

namespace tallywalk {
namespace {

Cell label_cell(const States& states, std::size_t index) {
  return states.numeric() ? Cell(states.values[index]) : Cell(states.names[index]);
}

void add_states(TidyTables& tables, const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  std::vector<Cell> class_of(result.states.size());
  std::vector<Cell> stationary(result.states.size());
  for (std::size_t index = 0; index < exact.classes.size(); ++index) {
    const CommunicatingClass& found = exact.classes[index];
    for (std::size_t k = 0; k < found.states.size(); ++k) {
      class_of[found.states[k]] = index + 1;
      stationary[found.states[k]] = entry(found.stationary, k);
    }
  }
  TidyTable& table =
      tables.table("states", {"state", "count", "final_count", "exact_occupancy", "exact_final",
                              "limit", "target", "class", "stationary"});
  const auto& sample = result.empirical;
  for (std::size_t i = 0; i < result.states.size(); ++i) {
    table.row({label_cell(result.states, i), sample ? Cell(sample->counts[i]) : Cell(),
               sample ? Cell(sample->final[i]) : Cell(), entry(exact.occupancy, i),
               entry(exact.final, i), entry(exact.limit, i), entry(exact.target, i), class_of[i],
               stationary[i]});
  }
}

void add_classes(TidyTables& tables, const std::vector<CommunicatingClass>& classes) {
  TidyTable& table =
      tables.table("classes", {"class", "size", "recurrent", "period", "absorption"});
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const CommunicatingClass& found = classes[index];
    table.row({index + 1, found.states.size(), std::int64_t{found.recurrent ? 1 : 0},
               found.recurrent ? Cell(std::int64_t{found.period}) : Cell(),
               found.absorption ? Cell(*found.absorption) : Cell()});
  }
}

void add_times(TidyTables& tables, const FiniteChainResult& result) {
  const TidyTable& table = tables.table("at_times", {"step", "state", "count", "exact"});
  const auto& sample = result.empirical;
  for (std::size_t k = 0; k < result.times.size() && table.is_wanted(); ++k) {
    for (std::size_t i = 0; i < result.states.size(); ++i) {
      table.row({result.times[k], label_cell(result.states, i),
                 sample ? Cell(sample->at_times[k][i]) : Cell(),
                 has_reference(result) ? entry(result.exact.at_times[k], i) : Cell()});
    }
  }
}

void add_passage(TidyTables& tables, const States& states, const ChainPassage& passage) {
  const TidyTable& table = tables.table("first_passage", {"start", "probability", "mean"});
  for (std::size_t i = 0; i < states.size(); ++i) {
    table.row({label_cell(states, i), passage.probability_by_start[i], passage.mean_by_start[i]});
  }
}

void add_estimate(TidyTables& tables, const ChainEstimate& estimate) {
  const TidyTable& table = tables.table("estimate", {"from", "to", "count", "p", "se"});
  for (const auto& [from, to, count, p, se] : estimate.entries) {
    table.row({label_cell(estimate.states, from), label_cell(estimate.states, to), count, p, se});
  }
}

}  // namespace

void add_tables(TidyTables& tables, const FiniteChainResult& result) {
  add_states(tables, result);
  if (!has_reference(result)) {
    return;
  }
  const FiniteChainExact& exact = result.exact;
  add_classes(tables, exact.classes);
  if (!result.times.empty()) {
    add_times(tables, result);
  }
  if (exact.first_passage) {
    add_passage(tables, result.states, *exact.first_passage);
  }
  if (result.estimate) {
    add_estimate(tables, *result.estimate);
  }
  for (std::size_t k = 0; k < exact.distance.step.size(); ++k) {
    tables.table("distance", {"step", "distance"})
        .row({exact.distance.step[k], exact.distance.value[k]});
  }
  for (std::size_t i = 0; i < exact.transition_matrix.size(); ++i) {
    TidyTable& table = tables.table("transitions", {"from", "to", "acceptance", "p"});
    for (std::size_t j = 0; j < exact.transition_matrix.size(); ++j) {
      table.row({label_cell(result.states, i), label_cell(result.states, j),
                 exact.acceptance_matrix[i][j], exact.transition_matrix[i][j]});
    }
  }
}

}  // namespace tallywalk
