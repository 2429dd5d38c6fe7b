#include "host/io/study_reader.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/formula/parse.hpp"
#include "host/io/number.hpp"

namespace tallywalk {
namespace {

/// All the texts under `value`, with blanks between them.
void collect_texts(const Value& value, std::string& texts) {
  if (value.is_text()) {
    texts.append(" ").append(value.text());
  } else if (value.is_list()) {
    for (const Value& item : value.list()) {
      collect_texts(item, texts);
    }
  } else if (value.is_table()) {
    for (const std::string& name : value.names()) {
      collect_texts(*value.find(name), texts);
    }
  }
}

/// `text` begins and ends with a blank.
bool mentions(const std::string& text, const std::string& name) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; };
  for (auto at = text.find(name, 1); at < text.size() - 1; at = text.find(name, at + 1)) {
    if (!in_word(text[at - 1]) && !in_word(text[at + name.size()])) {
      return true;
    }
  }
  return false;
}

/// A list of cells under each column's name.
DataTable inline_data(const Value& columns) {
  DataTable table{.names = columns.names()};
  for (const std::string& name : table.names) {
    const Value column = *columns.find(name);
    const std::vector<Value> cells = column.list();
    if (cells.empty() || (!table.columns.empty() && cells.size() != table.rows())) {
      column.fail("a cell for each row", "give the columns the same length, of at least 1");
    }
    std::vector<double>& numbers = table.columns.emplace_back();
    std::vector<std::string>& texts = table.texts.emplace_back();
    for (const Value& cell : cells) {
      numbers.push_back(cell.is_text() ? parse_number(cell.text()).value_or(std::nan(""))
                                       : cell.number());
    }
    if (std::ranges::any_of(numbers, [](double number) { return std::isnan(number); })) {
      std::ranges::transform(cells, std::back_inserter(texts), &Value::formula);
    }
  }
  return table;
}

}  // namespace

StudyReader::StudyReader(StudyDocument& document, bool sampled)
    : Value(document.values(), ""), document_(document), sampled_(sampled) {}

void StudyReader::allow_keys(std::vector<std::string> keys) {
  keys_ = std::move(keys);
  keys_.insert(keys_.end(), {"kind", "seed", "parameters", "data", "sweep"});
  allow(keys_);
}

std::uint64_t StudyReader::sample_size(const std::string& name) const {
  return sampled_ || has(name) ? require(name, "1000").count() : 0;
}

std::uint64_t StudyReader::seed() const {
  return get("seed", "0").count();
}

Parameters StudyReader::parameters() const {
  Parameters parameters;
  if (const auto table = find("parameters")) {
    for (const std::string& name : table->names()) {
      const Value value = *table->find(name);
      if (!value.is_number() && std::ranges::count(keys_, name) > 0) {
        value.fail("a number", fmt::format("move {} above [parameters]", name));
      }
      parameters[name] = value.number();
    }
  }
  return parameters;
}

std::filesystem::path StudyReader::file(const Value& name) {
  std::filesystem::path path = document_.resolve(name.text());
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    throw InputError(fmt::format("there is no file {}", path.string()), name.key(),
                     "paths are relative to the study file");
  }
  document_.inputs().add(name.text(), path);
  return path;
}

std::shared_ptr<const DataTable> StudyReader::data() {
  const auto name = find("data");
  if (name && name->is_table()) {
    return std::make_shared<DataTable>(inline_data(*name));
  }
  return name ? read_once(*name, read_data_table) : nullptr;
}

double StudyReader::number_formula(const Value& value) const {
  return value.is_text()
             ? *parse_formula(value.text(), {.parameters = parameters()}, value.key()).constant()
             : value.number();
}

std::int64_t StudyReader::integer_formula(const Value& value) const {
  if (!value.is_text()) {
    return value.integer();
  }
  const double number = number_formula(value);
  // 0.07*100 misses 7 by a rounding.
  const double whole = std::round(number);
  if (!(std::abs(number - whole) <= std::min(1e-3, 1e-12 * std::abs(whole))) ||
      std::abs(whole) >= 0x1p63) {
    throw InputError(fmt::format("{} comes to {}, which is no whole number", value.key(), number),
                     value.key(), "round it with floor(...)");
  }
  return static_cast<std::int64_t>(whole);
}

std::vector<std::string> StudyReader::review_parameters(const std::vector<std::string>& swept,
                                                        bool must_use) const {
  std::string formulas = implied_formulas_;
  collect_texts(*this, formulas);
  formulas += " ";
  std::vector<std::string> used;
  std::vector<std::string> unused;
  for (const auto& [name, value] : parameters()) {
    (mentions(formulas, name) ? used : unused).push_back(name);
  }
  std::vector<std::string> notes;
  for (const std::string& name : unused) {
    const bool is_swept = std::ranges::count(swept, name) > 0;
    const std::string key = (is_swept ? "sweep." : "parameters.") + name;
    if (std::ranges::count(keys_, name) > 0 && is_swept) {
      throw InputError(
          fmt::format("{} is a key of the study, and only parameters can be swept", name), key,
          "sweep a parameter, and use it in a formula, as in initial = \"start\"");
    }
    if (std::ranges::count(keys_, name) > 0) {
      throw InputError(fmt::format("{} is under [parameters], where it has no effect", name), key,
                       "move it above [parameters]");
    }
    const bool is_miscased = std::ranges::any_of(used, [&](const std::string& other) {
      return strcasecmp(name.c_str(), other.c_str()) == 0;
    });
    if (is_swept ? must_use || is_miscased : document_.was_set(key)) {
      throw InputError(fmt::format("no formula uses {}", name), key, suggest(name, used));
    }
    notes.push_back(fmt::format("No formula uses the parameter {}.", name));
  }
  return notes;
}

}  // namespace tallywalk
