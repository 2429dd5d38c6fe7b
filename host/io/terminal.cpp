#include "host/io/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/io/names.hpp"

namespace tallywalk {
namespace {

std::string because(const std::string& reason) {
  return reason.empty() ? "" : ": " + reason;
}

}  // namespace

std::string text_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t k = 0; k < row.size(); ++k) {
      const auto begins_character = [](char byte) { return (byte & 0xC0) != 0x80; };
      widths[k] = std::max<std::size_t>(widths[k], std::ranges::count_if(row[k], begins_character));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t k = 0; k < row.size(); ++k) {
      line += fmt::format("  {:>{}}", row[k], widths[k]);
    }
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::vector<std::size_t> evenly_picked(std::size_t count, std::size_t most) {
  std::vector<std::size_t> picked(std::min(count, most));
  for (std::size_t k = 1; k < picked.size(); ++k) {
    picked[k] = k * (count - 1) / (picked.size() - 1);
  }
  return picked;
}

std::vector<std::string> bars(const std::vector<double>& values) {
  constexpr int length = 32;
  constexpr std::array eighths = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const double largest = values.empty() ? 0 : std::ranges::max(values);
  std::vector<std::string> bars;
  for (const double value : values) {
    const long filled = largest > 0 ? std::lround(8 * length * value / largest) : 0;
    std::string& bar = bars.emplace_back();
    for (long cell = 0; cell < length; ++cell) {
      bar += eighths[std::clamp(filled - 8 * cell, 0L, 8L)];
    }
  }
  return bars;
}

std::string figure(double value, int digits) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}g}", value, digits);
}

std::string probability_figure(double p, double error_bound, int digits) {
  if (!(error_bound > 0) || std::isnan(p)) {
    return figure(p, digits);
  }
  if (p <= error_bound) {
    return fmt::format("<{:.0e}", std::pow(10, std::ceil(std::log10(p + error_bound))));
  }
  const double supported = std::min<double>(std::log10(p / error_bound), digits);
  return supported >= 1 ? figure(p, static_cast<int>(supported)) : "~" + figure(p, 1);
}

std::string shown(const Cell& cell, int digits) {
  return std::visit(
      [digits]<class Type>(const Type& value) -> std::string {
        if constexpr (std::is_same_v<Type, std::monostate>) {
          return "-";
        } else if constexpr (std::is_same_v<Type, double>) {
          return figure(value, digits);
        } else {
          return fmt::format("{}", value);
        }
      },
      cell);
}

void Columns::add_to(TidyTables& tables, const std::string& name) const {
  for (const std::vector<Cell>& row : cells_) {
    tables.table(name, names_).row(row);
  }
}

Columns columns_of(const ResultTable& table) {
  Columns columns(evenly_picked(table.rows.size(), table.rows.size()));
  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    columns.add(table.columns[k], table.columns[k],
                [&](std::size_t row) { return table.rows[row].at(k); });
  }
  return columns;
}

std::string grouped(std::uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string describe(const Verdict& verdict) {
  const bool failed = verdict.status == Verdict::Status::disagrees;
  return fmt::format("Verdict: {}{}{}\n", failed ? "DISAGREES" : name_of(verdict.status),
                     verdict.p_value ? fmt::format(" (p = {:.2g})", *verdict.p_value) : "",
                     because(verdict.reason));
}

std::string describe(const Convergence& convergence) {
  const bool failed = convergence.status == Convergence::Status::failed;
  return fmt::format(
      "Convergence: {}{}{}\n", failed ? "FAILED" : name_of(convergence.status),
      convergence.distance ? fmt::format(" (distance {:.2g})", *convergence.distance) : "",
      because(convergence.reason));
}

std::string describe(const RunInfo& run, const std::string& unit_of_work) {
  const auto work = static_cast<double>(run.work);
  return fmt::format("Ran {:.3g} {} in {:.3g} s ({:.3g} a second) on {} x {}, by the method {}.\n",
                     work, unit_of_work, run.seconds, work / run.seconds, run.threads, run.device,
                     run.method);
}

}  // namespace tallywalk
