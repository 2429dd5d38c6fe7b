#include "host/kinds/finite_chain/model/stochastic_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// A sum this near to 1 is taken as exact. It covers matrices that were computed in float32.
constexpr double exact_sum_error = 1e-6;
constexpr double largest_sum_error = 0.02;

void check_entries(const TransitionMatrix& matrix, const std::string& key) {
  if (matrix.size == 0 || matrix.size > max_states || matrix.entries.size() > max_matrix_entries) {
    throw InputError(
        fmt::format("{} has {} states and {} entries", key, matrix.size, matrix.entries.size()),
        key,
        fmt::format("the limits are 1 to {} states and {} entries", max_states,
                    max_matrix_entries));
  }
  if (!matrix.labels.empty() && matrix.labels.size() != matrix.size) {
    throw InputError(
        fmt::format("{} has {} states and {} labels", key, matrix.size, matrix.labels.size()), key);
  }
  for (const auto& [row, column, value] : matrix.entries) {
    const bool inside = std::max(row, column) < matrix.size;
    if (!inside || !(value >= 0) || std::isinf(value)) {
      throw InputError(
          fmt::format("{} holds {} in row {}, column {}", key, value, row + 1L, column + 1L), key,
          inside ? "entries are probabilities, from 0 to 1; a matrix of rates will not do"
                 : fmt::format("it has only {} states", matrix.size));
    }
  }
}

/// Sorts the entries into rows, adds up repeated ones and drops zeros.
SparseRows by_rows(const TransitionMatrix& matrix) {
  const auto index = [](const TransitionMatrix::Entry& entry) {
    return std::uint64_t{entry.row} << 32 | entry.column;
  };
  std::vector<TransitionMatrix::Entry> sorted;
  if (!std::ranges::is_sorted(matrix.entries, {}, index)) {
    sorted = matrix.entries;
    std::ranges::stable_sort(sorted, {}, index);
  }
  const auto& entries = sorted.empty() ? matrix.entries : sorted;
  SparseRows rows;
  rows.column.reserve(entries.size());
  rows.value.reserve(entries.size());
  for (auto entry = entries.begin(); rows.rows() < matrix.size; rows.end_row()) {
    for (; entry != entries.end() && entry->row == rows.rows(); ++entry) {
      if (rows.entries() > rows.bounds.back() && rows.column.back() == entry->column) {
        rows.value.back() += entry->value;
      } else if (entry->value > 0) {
        rows.add(entry->column, entry->value);
      }
    }
  }
  return rows;
}

/// `Sums` holds the sums of the rows, or of the columns, and how far rounding can have moved each.
struct Sums {
  std::vector<double> sum;
  std::vector<double> tolerance;

  explicit Sums(std::size_t size) : sum(size), tolerance(size) {}

  double miss(std::size_t line, double whole) const { return std::abs(sum[line] / whole - 1); }

  bool fits(std::size_t line, double whole) const {
    return miss(line, whole) <=
           std::clamp(tolerance[line] / whole, exact_sum_error, largest_sum_error) + 1e-12;
  }
};

class MatrixNormaliser {
 public:
  MatrixNormaliser(const TransitionMatrix& matrix, const std::string& key)
      : matrix_(matrix),
        key_(key),
        rows_(by_rows(matrix)),
        row_sums_(matrix.size),
        column_sums_(matrix.size) {
    if (matrix.is_pattern) {
      std::ranges::fill(rows_.value, 1);
    }
    for_each_entry([&](std::uint32_t i, std::uint32_t j, double value) {
      row_sums_.sum[i] += value;
      column_sums_.sum[j] += value;
    });
    const double mean = std::reduce(row_sums_.sum.begin(), row_sums_.sum.end()) / rows_.rows();
    whole_ = !matrix.is_pattern && mean > 50 && mean < 200 ? 100 : 1;
  }

  StochasticMatrix finish(std::vector<std::string>& notes) {
    // Sums that are exact outweigh sums that rounding could excuse.
    if (!fits(CurrentState::rows) && !fits(CurrentState::columns)) {
      allow_for_rounding();
    }
    const CurrentState current = choose_current_state();
    if (whole_ == 100) {
      notes.push_back(fmt::format("The {} was read as percentages.", key_));
    }
    if (matrix_.is_pattern) {
      notes.push_back(
          fmt::format("The {} is a pattern, so the moves from a state are equally likely.", key_));
    } else {
      note_rounding(current, notes);
    }
    const PrintedDigits digits = printed_digits(1000);
    const int places = digits.significant < 6 ? 15 : std::min(digits.decimals, digits.significant);
    if (current == CurrentState::columns) {
      rows_ = rows_.transposed();
    }
    for (std::uint32_t i = 0; i < rows_.rows(); ++i) {
      const double sum = sums(current).sum[i];
      for (const std::uint32_t k : rows_.row(i)) {
        rows_.value[k] /= sum;
      }
    }
    return {std::move(rows_), std::pow(10.0, -std::clamp(places, 6, 15))};
  }

 private:
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (std::uint32_t i = 0; i < rows_.rows(); ++i) {
      for (const std::uint32_t k : rows_.row(i)) {
        visit(i, rows_.column[k], rows_.value[k]);
      }
    }
  }

  const Sums& sums(CurrentState side) const {
    return side == CurrentState::rows ? row_sums_ : column_sums_;
  }
  static const char* noun(CurrentState side) {
    return side == CurrentState::rows ? "row" : "column";
  }

  bool fits(CurrentState side) const {
    const bool allowed =
        matrix_.current_state == side || matrix_.current_state == CurrentState::automatic;
    return allowed && failures(side).empty();
  }

  /// Returns the rows, or the columns, that cannot be the moves from a state.
  std::vector<std::size_t> failures(CurrentState side) const {
    std::vector<std::size_t> lines;
    for (std::size_t line = 0; line < matrix_.size; ++line) {
      if (matrix_.is_pattern ? sums(side).sum[line] == 0 : !sums(side).fits(line, whole_)) {
        lines.push_back(line);
      }
    }
    return lines;
  }

  /// Returns the digits that the file showed, or that the first `count` entries need.
  PrintedDigits printed_digits(std::size_t count) const {
    PrintedDigits digits = matrix_.digits;
    for (const double value : rows_.value | std::views::take(count)) {
      std::array<char, 32> text{};
      const auto end =
          std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 14);
      count_digits({text.begin(), end.ptr}, digits);
    }
    return digits;
  }

  /// An entry is off by half a unit of the last decimal, or of its last significant digit if that
  /// is more. In a sparse matrix few of the zeros are rounded, so they count as much as the rest.
  void allow_for_rounding() {
    const PrintedDigits digits = printed_digits(rows_.entries());
    const double zero_share =
        static_cast<double>(matrix_.size * matrix_.size) / rows_.entries() - 1;
    const double finest = 0.5 * std::pow(10.0, -digits.decimals);
    for_each_entry([&](std::uint32_t i, std::uint32_t j, double value) {
      const double last_place = std::floor(std::log10(value)) + 1 - digits.significant;
      const double tolerance =
          std::max(finest, 0.5 * std::pow(10.0, last_place)) + finest * std::min(zero_share, 1.0);
      row_sums_.tolerance[i] += tolerance;
      column_sums_.tolerance[j] += tolerance;
    });
  }

  bool symmetric() const {
    bool same = true;
    for_each_entry([&](std::uint32_t i, std::uint32_t j, double value) {
      same = same && std::abs(rows_.at(j, i) - value) <= 1e-12 * value;
    });
    return same;
  }

  CurrentState choose_current_state() const {
    const bool rows_fit = fits(CurrentState::rows);
    const bool columns_fit = fits(CurrentState::columns);
    if (rows_fit && columns_fit && !symmetric()) {
      throw InputError(
          fmt::format(
              "both the rows and the columns of {} {}, so either could be the current state", key_,
              matrix_.is_pattern ? "all have entries" : "sum to 1"),
          key_,
          "add current_state = \"rows\" if entry (i, j) is the chance of going from i to j, or "
          "\"columns\" if from j to i");
    }
    if (!rows_fit && !columns_fit) {
      refuse_sums();
    }
    return rows_fit ? CurrentState::rows : CurrentState::columns;
  }

  std::string name(CurrentState side, std::size_t line) const {
    return fmt::format("{} {}{}", noun(side), line + 1,
                       matrix_.labels.empty() ? "" : " (" + shortened(matrix_.labels[line]) + ")");
  }

  [[noreturn]] void refuse_sums() const {
    const std::size_t bad_rows = failures(CurrentState::rows).size();
    const std::size_t bad_columns = failures(CurrentState::columns).size();
    CurrentState side = matrix_.current_state;
    if (side == CurrentState::automatic) {
      side = bad_columns < bad_rows ? CurrentState::columns : CurrentState::rows;
    }
    const std::size_t line = failures(side).front();
    std::string hint =
        "that is more than rounding explains; correct the entries, and divide "
        "counts by their sum";
    if (bad_rows == 0 || bad_columns == 0) {
      hint = fmt::format("the {}s do, so check current_state", bad_rows == 0 ? "row" : "column");
    } else if (sums(side).sum[line] == 0) {
      hint = "a state that is never left has 1 on the diagonal";
    }
    throw InputError(fmt::format("{} of {} sums to {:.10g}, not {}", name(side, line), key_,
                                 sums(side).sum[line], whole_),
                     key_, hint);
  }

  void note_rounding(CurrentState side, std::vector<std::string>& notes) const {
    const auto miss = [&](std::size_t line) { return sums(side).miss(line, whole_); };
    const std::size_t worst = std::ranges::max(std::views::iota(0UL, matrix_.size), {}, miss);
    if (miss(worst) > 1e-9) {
      notes.push_back(fmt::format(
          "The {}s of the {} were rescaled to sum to 1, which they miss by rounding: {} sums to "
          "{:.10g}.",
          noun(side), key_, name(side, worst), sums(side).sum[worst]));
    }
  }

  const TransitionMatrix& matrix_;
  const std::string& key_;
  SparseRows rows_;
  Sums row_sums_;
  Sums column_sums_;
  /// This is what the sums should be: 1, or 100 for percentages.
  double whole_ = 1;
};

}  // namespace

TransitionMatrix TransitionMatrix::dense(const std::vector<std::vector<double>>& rows,
                                         CurrentState current_state) {
  const FloatingPointScope scope;
  TransitionMatrix matrix{.size = rows.size(), .current_state = current_state};
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    if (rows[i].size() != rows.size()) {
      throw InputError(fmt::format("the matrix has {} rows, but row {} has {} entries", rows.size(),
                                   i + 1, rows[i].size()),
                       "matrix", "a matrix has one row and one column for each state");
    }
    for (std::uint32_t j = 0; j < rows.size(); ++j) {
      if (rows[i][j] != 0) {
        matrix.entries.push_back({i, j, rows[i][j]});
      }
    }
  }
  return matrix;
}

StochasticMatrix make_stochastic(const TransitionMatrix& matrix, const std::string& key,
                                 std::vector<std::string>& notes) {
  check_entries(matrix, key);
  return MatrixNormaliser(matrix, key).finish(notes);
}

void count_digits(std::string_view number, PrintedDigits& digits) {
  int decimals = 0;
  int significant = 0;
  bool past_mark = false;
  for (const char* at = number.begin(); at != number.end(); ++at) {
    if (*at >= '0' && *at <= '9') {
      decimals += past_mark ? 1 : 0;
      significant += significant > 0 || *at != '0' ? 1 : 0;
    } else if (std::string_view("eEdD").find(*at) != std::string_view::npos) {
      int exponent = 0;
      std::from_chars(at + (at + 1 != number.end() && at[1] == '+' ? 2 : 1), number.end(),
                      exponent);
      decimals -= std::clamp(exponent, -999, 999);
      break;
    } else {
      past_mark |= *at == '.' || *at == ',';
      decimals += *at == '%' ? 2 : 0;
    }
  }
  digits = {std::max(digits.decimals, decimals), std::max(digits.significant, significant)};
}

}  // namespace tallywalk
