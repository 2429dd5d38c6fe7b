#include <fmt/format.h>

#include "host/io/birth_death/io.hpp"
#include "host/io/birth_death/laws.hpp"
#include "host/io/terminal.hpp"

namespace tallywalk {
namespace {

/// A table that is filled column by column.
class Columns {
 public:
  explicit Columns(std::vector<std::size_t> picked)
      : picked_(std::move(picked)), rows_(picked_.size() + 1) {}

  template <class CellOf>
  void add(const std::string& title, CellOf cell_of) {
    rows_[0].push_back(title);
    for (std::size_t row = 0; row < picked_.size(); ++row) {
      rows_[row + 1].push_back(cell_of(picked_[row]));
    }
  }
  void add_figures(const std::string& title, const std::vector<double>& values, int digits) {
    add(title, [&](std::size_t k) { return figure(values[k], digits); });
  }
  std::string text() const { return text_table(rows_); }

 private:
  std::vector<std::size_t> picked_;
  std::vector<std::vector<std::string>> rows_;
};

std::string means_table(const BirthDeathResult& result) {
  const auto& sample = result.empirical;
  const auto& exact = result.exact;
  Columns columns(evenly_picked(result.times.size(), 11));
  columns.add_figures("t", result.times, 6);
  if (sample) {
    columns.add_figures("M(t)", sample->mean, 7);
    columns.add_figures("+-", sample->mean_se, 2);
  }
  if (exact) {
    columns.add_figures("exact M(t)", exact->mean, 7);
  }
  const Population& main = sample ? static_cast<const Population&>(*sample) : *exact;
  columns.add_figures("variance", main.variance, 5);
  columns.add("95% of N(t)", [&](std::size_t k) {
    return figure(main.quantiles.front()[k], 7) + " to " + figure(main.quantiles.back()[k], 7);
  });
  if (sample) {
    columns.add_figures("at 0", sample->extinct, 4);
  }
  if (exact) {
    columns.add_figures("exact at 0", exact->extinct, 4);
  }
  return columns.text();
}

std::string last_law_plot(const BirthDeathResult& result) {
  const PairedLaws laws = bulk_of_laws(result, result.times.size() - 1, 16);
  if (laws.size == 0) {
    return {};
  }
  Columns columns(evenly_picked(laws.size, laws.size));
  columns.add("j", [&](std::size_t k) {
    const std::int64_t low = laws.first + static_cast<std::int64_t>(k) * laws.width;
    return laws.width == 1 ? std::to_string(low) : fmt::format("{}-{}", low, low + laws.width - 1);
  });
  std::vector<double> shares;
  shares.reserve(laws.counts.size());
  for (const std::uint64_t count : laws.counts) {
    shares.push_back(static_cast<double>(count) /
                     static_cast<double>(result.empirical->trajectories));
  }
  if (!shares.empty()) {
    columns.add_figures("sampled", shares, 4);
  }
  if (!laws.p.empty()) {
    columns.add_figures("exact", laws.p, 4);
  }
  const std::vector<std::string> drawn = bars(shares.empty() ? laws.p : shares);
  columns.add("", [&](std::size_t k) { return drawn[k]; });
  return fmt::format("p_j(t) at t = {:g}\n{}\n", result.times.back(), columns.text());
}

}  // namespace

std::string summarize(const BirthDeathResult& result) {
  std::string text = "Birth-death process";
  if (result.empirical) {
    text += fmt::format(", {} trajectories", grouped(result.empirical->trajectories));
  }
  if (result.exact) {
    text += fmt::format(", reference by {} (error under {:.1g})", result.exact->method,
                        result.exact->error_bound);
  }
  text += "\n\n";
  if (!result.times.empty()) {
    text += means_table(result) + "\n" + last_law_plot(result);
  }
  if (!result.outlook.empty()) {
    text += result.outlook + "\n";
  }
  if (result.run) {
    text += describe(*result.run, result.run->method == "direct" ? "draws" : "events");
  }
  return text;
}

}  // namespace tallywalk
