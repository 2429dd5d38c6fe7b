#include "host/kinds/birth_death/reference/time_segments.hpp"

#include <algorithm>
#include <numeric>

#include "host/kinds/birth_death/reference/rate_table.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t few_rows = 4;
constexpr int most_halvings = 60;

std::size_t rows_of(const Process& process) {
  std::size_t rows = 0;
  for (const RateFunction* rate : {&process.birth(), &process.death()}) {
    if (rate->depends_on_time() && std::ranges::any_of(rate->formula()->nodes(), &Node::per_row)) {
      rows = std::max(rows, rate->formula()->data()->rows());
    }
  }
  return rows;
}

/// Appends `whole`, which begins at `from`, or its halves if they share few of its rows.
void append(TimeSegment whole, double from, int halvings, std::vector<TimeSegment>& segments,
            Budget& budget) {
  const std::size_t rows = rows_of(whole.process);
  const double middle = std::midpoint(from, whole.until);
  if (rows > few_rows && halvings < most_halvings && from < middle && middle < whole.until) {
    budget.spend(4 * tabulation_cost(whole.process, 1));
    TimeSegment early = {middle, whole.process.narrowed(from, middle)};
    TimeSegment late = {whole.until, whole.process.narrowed(middle, whole.until)};
    if (2 * (rows_of(early.process) + rows_of(late.process)) < 3 * rows) {
      append(std::move(early), from, halvings + 1, segments, budget);
      append(std::move(late), middle, halvings + 1, segments, budget);
      return;
    }
  }
  segments.push_back(std::move(whole));
}

}  // namespace

std::vector<TimeSegment> time_segments(const Process& process, double horizon, Budget& budget) {
  std::vector<TimeSegment> segments;
  append({horizon, process}, 0, 0, segments, budget);
  return segments;
}

}  // namespace tallywalk
