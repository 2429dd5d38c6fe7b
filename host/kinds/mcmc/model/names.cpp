#include "host/kinds/mcmc/model/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Marks a definition while it is being expanded, so that a cycle is an error and not a crash.
class OpenDefinition {
 public:
  OpenDefinition(const std::string& name, bool& is_open, int& depth)
      : is_open_(is_open), depth_(depth) {
    if (is_open) {
      throw InputError(fmt::format("define gives {} in terms of itself", name), "define",
                       "a definition may use unknowns, data and other definitions");
    }
    if (depth >= max_formula_depth) {
      throw InputError(
          fmt::format("define nests deeper than the limit of {} levels", max_formula_depth),
          "define", "join some of the definitions");
    }
    is_open = true;
    ++depth;
  }
  OpenDefinition(const OpenDefinition&) = delete;
  OpenDefinition& operator=(const OpenDefinition&) = delete;
  ~OpenDefinition() {
    is_open_ = false;
    --depth_;
  }

 private:
  bool& is_open_;
  int& depth_;
};

/// Whether each level of `inner` lies within one level of `outer`, as classes do in schools.
bool is_nested(const Factor& inner, const Factor& outer) {
  for (std::size_t row = 0; row < inner.level_of_row.size(); ++row) {
    if (outer.level_of_row[row] != outer.level_of_row[inner.first_row[inner.level_of_row[row]]]) {
      return false;
    }
  }
  return true;
}

}  // namespace

void refuse_data_row(const DataTable& data, std::size_t row, const std::string& problem,
                     const std::string& hint) {
  InputError error(problem, "data", hint);
  error.locate(data.place(row));
  throw InputError(error);
}

RowSet RowSet::of_levels(const Factor* factor) {
  RowSet rows{.factor = factor,
              .levels = std::vector<int>(factor == nullptr ? 0 : factor->labels.size())};
  std::iota(rows.levels.begin(), rows.levels.end(), 0);
  return rows;
}

std::string Declaration::element(std::size_t level) const {
  return factor == nullptr ? name : fmt::format("{}[{}]", name, factor->labels[level]);
}

ModelNames::ModelNames(Graph& graph, Parameters parameters, std::shared_ptr<const DataTable> data)
    : graph_(graph), parameters_(std::move(parameters)), data_(std::move(data)) {}

const Factor& ModelNames::factor(std::size_t column) {
  if (const auto known = factors_.find(column); known != factors_.end()) {
    return known->second;
  }
  const LabelColumn labels(*data_, column);
  Factor factor{.column = column, .labels = labels.labels};
  factor.level_of_row.assign(labels.codes.begin(), labels.codes.end());
  std::map<std::string, std::size_t> sizes;
  for (std::size_t row = 0; row < data_->rows(); ++row) {
    const std::string& label = factor.labels[labels.codes[row]];
    if (label.empty()) {
      refuse_data_row(*data_, row,
                      fmt::format("{} is empty, so the row is in no group", data_->names[column]),
                      "fill it in, or remove the row");
    }
    if (sizes[label]++ == 0) {
      factor.level_of_label[label] = factor.level_of_row[row];
      factor.first_row.push_back(row);
    }
  }
  // Genotypes such as Aa and aa differ in this way on purpose, so it is no error.
  if (const auto slip = find_misspelling(sizes)) {
    notes_.push_back(fmt::format(
        R"("{}" at {} and "{}" are two groups of {}, but differ only in {})", shortened(slip->rare),
        data_->place(labels.first_row(slip->rare)), shortened(slip->common), data_->names[column],
        slip->differs_in_case ? "letter case" : "one character"));
  }
  return factors_.emplace(column, std::move(factor)).first->second;
}

Declaration ModelNames::declaration(std::string_view text, const std::string& key) {
  const std::optional<Reference> left = as_reference(text);
  if (!left) {
    throw InputError(
        fmt::format("{} has \"{}\" where a name belongs", key, shortened(text)), key,
        "use letters, digits and _, with a column in brackets for one in each group: z[school]");
  }
  if (entries_.contains(left->name) || parameters_.contains(left->name)) {
    throw InputError(
        fmt::format("{} is named twice among the priors, definitions and parameters", left->name),
        key, "rename one of them, or remove it");
  }
  if (!left->index) {
    return {left->name};
  }
  const std::optional<std::size_t> column = data_ ? data_->find(*left->index) : std::nullopt;
  if (!column) {
    throw InputError(fmt::format("{} indexes {} by {}, which is not a column of the data", key,
                                 left->name, shortened(*left->index)),
                     key, data_ ? suggest(*left->index, data_->names) : "add data = \"FILE.csv\"");
  }
  return {left->name, &factor(*column)};
}

void ModelNames::add_unknown(const Declaration& unknown, int first_slot) {
  entries_.emplace(unknown.name, Entry{unknown, first_slot});
}

void ModelNames::add_definition(const Declaration& left, std::string_view formula) {
  entries_.emplace(left.name, Entry{.declaration = left, .formula = std::string(formula)});
}

Expression ModelNames::expression(std::string_view text, const RowSet& rows,
                                  const std::string& key) {
  const FormulaTemplate parsed = parse_template(text, data_, key);
  std::vector<Expression> values;
  values.reserve(parsed.references.size());
  for (const Reference& reference : parsed.references) {
    values.push_back(resolve(reference, reference.is_in_sum ? RowSet{.is_data = true} : rows, key));
  }
  return graph_.add(parsed.formula, values);
}

Expression ModelNames::resolve(const Reference& reference, const RowSet& rows,
                               const std::string& key) {
  const std::string& name = reference.name;
  const auto entry = entries_.find(name);
  const bool is_declared = entry != entries_.end() || parameters_.contains(name);
  const bool has_rows = rows.is_data || rows.factor != nullptr;
  if (is_declared && has_rows && !reference.index && std::ranges::count(data_->names, name) > 0) {
    throw InputError(fmt::format("{} uses {}, which also names a column of the data", key, name),
                     key, "rename one of them");
  }
  if (entry != entries_.end()) {
    const Factor* own = entry->second.declaration.factor;
    if ((own != nullptr) != reference.index.has_value()) {
      throw InputError(
          fmt::format("{} uses {} {} an index", key, name, own != nullptr ? "without" : "with"),
          key,
          own != nullptr
              ? fmt::format("write {}[{}]", name, data_->names[own->column])
              : fmt::format("leave it out, or give {} the index where it is declared", name));
    }
    return own != nullptr ? element(entry->second, *reference.index, rows, key)
                          : value(entry->second, rows);
  }
  const std::size_t none = std::string::npos;
  const std::size_t number = data_ ? data_->find(name).value_or(none) : none;
  const bool is_constant = name == "pi" || name == "inf";
  if (reference.index && (is_declared || number != none || is_constant)) {
    throw InputError(
        fmt::format("{} gives {} an index, which only an unknown or a definition can have", key,
                    name),
        key, fmt::format("write {} alone", name));
  }
  if (is_declared) {
    return graph_.constant(parameters_.at(name));
  }
  if (number != none && (!is_constant || data_->names[number] == name)) {
    return column(number, rows, key);
  }
  if (!is_constant) {
    refuse_unknown_name(name, key);
  }
  return graph_.constant(name == "pi" ? std::numbers::pi : HUGE_VAL);
}

void ModelNames::refuse_unknown_name(const std::string& name, const std::string& key) const {
  std::vector<std::string> known = data_ ? data_->names : std::vector<std::string>();
  for (const auto& [declared, entry] : entries_) {
    known.push_back(declared);
  }
  for (const auto& [parameter, number] : parameters_) {
    known.push_back(parameter);
  }
  throw InputError(
      fmt::format("{} uses {}, which is not defined", key, shortened(name)), key,
      fmt::format("give it a prior, or a value under [parameters]; {}", suggest(name, known)));
}

/// The row of the data that each member of the set reads a column from. A level reads its first
/// row, so the column must have one value throughout each level.
std::vector<std::size_t> ModelNames::data_rows(std::size_t column, const RowSet& rows,
                                               const std::string& key) {
  const std::string& name = data_->names[column];
  std::vector<std::size_t> found(rows.is_data ? data_->rows() : 0);
  if (rows.is_data) {
    std::iota(found.begin(), found.end(), 0);
    return found;
  }
  if (rows.factor == nullptr) {
    throw InputError(
        fmt::format("{} uses the column {} in a line that is not about rows or groups", key, name),
        key, "write sum(...) around it, or give the left side an index");
  }
  const std::vector<double>& cells = data_->columns[column];
  for (std::size_t row = 0; row < data_->rows(); ++row) {
    const int level = rows.factor->level_of_row[row];
    const std::size_t first = rows.factor->first_row[level];
    if (cells[row] != cells[first] && data_->text(column, row) != data_->text(column, first)) {
      refuse_data_row(
          *data_, row,
          fmt::format("{} uses {} for each {}, but it has several values where that is {}", key,
                      name, data_->names[rows.factor->column],
                      shortened(rows.factor->labels[level])),
          "a line about groups may use only columns that are the same throughout each group");
    }
  }
  for (const int level : rows.levels) {
    found.push_back(rows.factor->first_row[level]);
  }
  return found;
}

Expression ModelNames::column(std::size_t number, const RowSet& rows, const std::string& key) {
  const std::vector<std::size_t> picked = data_rows(number, rows, key);
  const std::vector<double>& cells = data_->numbers(number);
  if (rows.is_data) {
    return graph_.apply(Op::column, {}, graph_.column_of(data_, static_cast<int>(number)));
  }
  std::vector<double> values(picked.size());
  std::ranges::transform(picked, values.begin(), [&](std::size_t row) { return cells[row]; });
  return graph_.apply(Op::column, {}, graph_.add_column(std::move(values)));
}

/// The index is a column, whose labels are looked up among the entry's, or else one such label.
Expression ModelNames::element(Entry& entry, const std::string& index, const RowSet& rows,
                               const std::string& key) {
  const Factor& own = *entry.declaration.factor;
  const auto label = own.level_of_label.find(index);
  const std::optional<std::size_t> number = data_->find(index);
  if (label != own.level_of_label.end() && (!number || data_->names[*number] != index)) {
    return graph_.in_row(value(entry, {.factor = &own, .levels = {label->second}}), 0);
  }
  if (!number) {
    throw InputError(
        fmt::format("{} indexes {} by {}, which is neither a column nor a value of {}", key,
                    entry.declaration.name, shortened(index), data_->names[own.column]),
        key, suggest(index, data_->names));
  }
  if (*number == own.column && is_by_row(entry)) {
    return value(entry, rows);
  }
  const Factor& used = factor(*number);
  RowSet levels{.factor = &own};
  for (const std::size_t row : data_rows(*number, rows, key)) {
    const std::string& text = used.labels[used.level_of_row[row]];
    const auto level = own.level_of_label.find(text);
    if (level == own.level_of_label.end()) {
      refuse_data_row(*data_, row,
                      fmt::format("{} is {}, and there is no {}[{}]", data_->names[*number],
                                  shortened(text), entry.declaration.name, shortened(text)),
                      fmt::format("{} has one element for each value of {}", entry.declaration.name,
                                  data_->names[own.column]));
    }
    levels.levels.push_back(level->second);
  }
  return value(entry, levels);
}

/// An indexed unknown must be given levels of its own factor.
Expression ModelNames::value(Entry& entry, const RowSet& rows) {
  if (entry.first_slot >= 0 && entry.declaration.factor == nullptr) {
    return graph_.variable(entry.first_slot);
  }
  if (entry.first_slot >= 0) {
    std::vector<double> slots(rows.levels.size());
    std::ranges::transform(rows.levels, slots.begin(),
                           [&](int level) { return entry.first_slot + level; });
    return graph_.apply(Op::indexed, {}, graph_.add_column(std::move(slots)));
  }
  if (const auto known = entry.values.find(rows); known != entry.values.end()) {
    return known->second;
  }
  const OpenDefinition open(entry.declaration.name, entry.is_open, depth_);
  return entry.values[rows] = expression(entry.formula, rows, "define");
}

bool ModelNames::is_by_row(Entry& entry) {
  if (entry.first_slot >= 0 || entry.is_by_row) {
    return entry.is_by_row.value_or(false);
  }
  const OpenDefinition open(entry.declaration.name, entry.is_open, depth_);
  const Factor* own = entry.declaration.factor;
  const auto changes_by_row = [&](const Reference& reference) {
    const auto used = entries_.find(reference.name);
    if (reference.is_in_sum || !data_ || parameters_.contains(reference.name)) {
      return false;
    }
    if (used == entries_.end()) {
      return data_->find(reference.name).has_value();
    }
    const std::optional<std::size_t> index =
        reference.index ? data_->find(*reference.index) : std::nullopt;
    if (reference.index && !index) {
      return false;
    }
    return (index && (own == nullptr || !is_nested(*own, factor(*index)))) ||
           is_by_row(used->second);
  };
  entry.is_by_row = std::ranges::any_of(parse_template(entry.formula, data_, "define").references,
                                        changes_by_row);
  return *entry.is_by_row;
}

Expression ModelNames::reported_value(const std::string& name) {
  Entry& entry = entries_.at(name);
  if (is_by_row(entry)) {
    // Its names are checked even if no other line uses it.
    value(entry, {.is_data = true});
    return {};
  }
  return value(entry, RowSet::of_levels(entry.declaration.factor));
}

}  // namespace tallywalk
