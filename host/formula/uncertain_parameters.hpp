// Parameters that each trajectory draws for itself, for any kind of study.
#pragma once

#include "host/formula/draw_statement.hpp"
#include "tallywalk/uncertainty.hpp"

namespace tallywalk {

/// Whether a formula could refer to something by this name.
bool is_formula_name(const std::string& name);

struct UncertainParameters {
  /// The names of the table's columns, and then those on the left of the statements.
  std::vector<std::string> names;
  /// The table by rows, which has `tabled` columns.
  std::vector<double> table;
  int tabled = 0;
  /// The law of each statement. `parse_laws` fills these in.
  std::vector<DrawLaw> laws;

  /// Reads the names and the table. It throws an `InputError` about the key `uncertain`.
  explicit UncertainParameters(const Uncertainty& uncertainty);
  /// Reads the statements' laws, once the caller has given the names their place in a `scope`.
  void parse_laws(const Uncertainty& uncertainty, const Scope& scope);

  std::size_t rows() const { return tabled == 0 ? 0 : table.size() / tabled; }
};

}  // namespace tallywalk
