#include "host/kinds/finite_chain/input/matrix_key.hpp"

#include <fmt/format.h>

#include <utility>

#include "host/io/labels.hpp"
#include "host/io/number.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

TransitionMatrix sparse_matrix(const StudyReader& reader, const Value& table) {
  table.allow({"size", "rows", "columns", "values"});
  TransitionMatrix matrix{.size = table.require("size", "2").count()};
  const std::vector<Value> rows = table.require("rows", "[0, 1]").list();
  const std::vector<Value> columns = table.require("columns", "[1, 0]").list();
  const std::vector<double> values = read_numbers(reader, table.require("values", "[1, 1]"));
  if (rows.size() != values.size() || columns.size() != values.size()) {
    table.fail("a table of three lists of one length");
  }
  const auto index = [&](const Value& entry) {
    if (entry.count() >= matrix.size) {
      entry.fail(fmt::format("a number under {}", matrix.size), "rows and columns count from 0");
    }
    return static_cast<std::uint32_t>(entry.count());
  };
  for (std::size_t k = 0; k < values.size(); ++k) {
    matrix.entries.push_back({index(rows[k]), index(columns[k]), values[k]});
  }
  return matrix;
}

TransitionMatrix dense_matrix(const StudyReader& reader, const Value& value) {
  std::vector<std::vector<double>> rows;
  for (const Value& row : value.list()) {
    rows.push_back(read_numbers(reader, row));
  }
  try {
    return TransitionMatrix::dense(rows);
  } catch (const InputError& error) {
    throw InputError(error.message(), value.key(), error.hint());
  }
}

/// Reads a list of rows with their labels, which are matched to the columns' as those of a file
/// are.
TransitionMatrix labelled_matrix(const StudyReader& reader, const Value& table) {
  table.allow({"row_labels", "column_labels", "values"});
  TransitionMatrix matrix = dense_matrix(reader, table.require("values", "[[0, 1], [1, 0]]"));
  const auto labels = [&](const Value& list) {
    if (list.list().size() != matrix.size) {
      list.fail(fmt::format("a list of {} labels", matrix.size));
    }
    return list.texts();
  };
  matrix.labels = labels(*table.find("row_labels"));
  if (const auto columns = table.find("column_labels")) {
    const std::vector<std::string> rows = std::exchange(matrix.labels, labels(*columns));
    const std::vector<std::uint32_t> order = match_labels(rows, matrix.labels, table.key());
    for (TransitionMatrix::Entry& entry : matrix.entries) {
      entry.row = order[entry.row];
    }
  }
  return matrix;
}

TransitionMatrix inline_matrix(const StudyReader& reader, const Value& value) {
  if (!value.is_table()) {
    return dense_matrix(reader, value);
  }
  return value.has("row_labels") ? labelled_matrix(reader, value) : sparse_matrix(reader, value);
}

}  // namespace

std::vector<double> read_numbers(const StudyReader& reader, const Value& list) {
  std::vector<double> numbers;
  for (const Value& entry : list.list()) {
    const auto written = entry.is_text() ? parse_number(entry.text()) : std::nullopt;
    numbers.push_back(written ? *written : reader.number_formula(entry));
  }
  return numbers;
}

TransitionMatrix read_transition_matrix(StudyReader& reader, const Value& value) {
  TransitionMatrix matrix =
      value.is_text() ? *reader.read_once(value, read_matrix) : inline_matrix(reader, value);
  if (reader.has("current_state")) {
    matrix.current_state =
        reader.choice("current_state") == 0 ? CurrentState::rows : CurrentState::columns;
  }
  return matrix;
}

}  // namespace tallywalk
