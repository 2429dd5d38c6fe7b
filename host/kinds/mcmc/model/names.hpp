// The names of a model that is written as statements, and what each stands for in a set of rows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/formula/graph.hpp"
#include "host/formula/parse.hpp"

namespace tallywalk {

/// A column whose values divide the rows into groups. Its levels are in order of first appearance.
struct Factor {
  std::size_t column;
  std::vector<std::string> labels = {};
  std::map<std::string, int> level_of_label = {};
  std::vector<int> level_of_row = {};
  /// The first row of each level.
  std::vector<std::size_t> first_row = {};
};

/// What a formula is evaluated over: nothing, the rows of the data, or some levels of a factor.
struct RowSet {
  bool is_data = false;
  const Factor* factor = nullptr;
  std::vector<int> levels = {};

  /// Each level of a factor once, or no rows if there is no factor.
  static RowSet of_levels(const Factor* factor);
  auto operator<=>(const RowSet&) const = default;
};

/// The left side of a prior or of a definition.
struct Declaration {
  std::string name;
  /// The factor that indexes it, if any.
  const Factor* factor = nullptr;

  std::size_t size() const { return factor == nullptr ? 1 : factor->labels.size(); }
  /// The name of one element, as in "z[A]".
  std::string element(std::size_t level) const;
};

/// Resolves unknowns, definitions, parameters and columns to expressions in one graph. All errors
/// are `InputError`s about the key that is passed in.
class ModelNames {
 public:
  ModelNames(Graph& graph, Parameters parameters, std::shared_ptr<const DataTable> data);

  /// Reads "name" or "name[column]", which must not have been declared before.
  Declaration declaration(std::string_view text, const std::string& key);
  /// The elements of an unknown take consecutive slots.
  void add_unknown(const Declaration& unknown, int first_slot);
  /// A definition may use others, in any order.
  void add_definition(const Declaration& left, std::string_view formula);

  Expression expression(std::string_view text, const RowSet& rows, const std::string& key);
  /// The value of a definition at each of its levels, or nothing if it is a shorthand by row.
  Expression reported_value(const std::string& name);
  /// Remarks on labels that may be misspelt.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Entry {
    Declaration declaration;
    /// An unknown has a slot, and a definition has a formula.
    int first_slot = -1;
    std::string formula = {};
    /// Whether it uses a column, outside any sum, that its own index does not account for.
    std::optional<bool> is_by_row = {};
    bool is_open = false;
    std::map<RowSet, Expression> values = {};
  };

  const Factor& factor(std::size_t column);
  Expression resolve(const Reference& reference, const RowSet& rows, const std::string& key);
  Expression column(std::size_t number, const RowSet& rows, const std::string& key);
  Expression element(Entry& entry, const std::string& index, const RowSet& rows,
                     const std::string& key);
  Expression value(Entry& entry, const RowSet& rows);
  bool is_by_row(Entry& entry);
  std::vector<std::size_t> data_rows(std::size_t column, const RowSet& rows,
                                     const std::string& key);
  [[noreturn]] void refuse_unknown_name(const std::string& name, const std::string& key) const;

  Graph& graph_;
  Parameters parameters_;
  std::shared_ptr<const DataTable> data_;
  std::map<std::string, Entry> entries_;
  std::map<std::size_t, Factor> factors_;
  std::vector<std::string> notes_;
  int depth_ = 0;
};

/// Throws an `InputError` that points to a row of the data.
[[noreturn]] void refuse_data_row(const DataTable& data, std::size_t row,
                                  const std::string& problem, const std::string& hint);

}  // namespace tallywalk
