#include "host/io/study_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>

#include "host/formula/parse.hpp"
#include "host/io/number.hpp"

namespace tallywalk {
namespace {

void check_type(const Value& value, const Key& key) {
  switch (key.type) {
    case Key::count:
      value.count();
      break;
    case Key::boolean:
      value.boolean();
      break;
    case Key::text:
      value.text();
      break;
    case Key::choice:
      value.choice(key.choices);
      break;
    case Key::formula:
      value.formula();
      break;
    case Key::mixed:
      break;
  }
}

}  // namespace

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
      numbers.push_back(!cell.is_text()                ? cell.number()
                        : looks_like_date(cell.text()) ? std::nan("")
                                                       : number_or_nan(cell.text(), '.'));
    }
    if (std::ranges::any_of(cells, &Value::is_text)) {
      std::ranges::transform(cells, std::back_inserter(texts), &Value::formula);
    }
  }
  return table;
}

const Keys& common_keys() {
  static const Keys keys = {
      {"seed", Key::count, "the seed of the random streams", "0"},
      {"reference", Key::boolean, "whether a run computes the exact reference", "true"},
      {"parameters", Key::mixed, "a table of named numbers for the formulas"},
      {"data", Key::mixed, "a CSV file, or a table of columns"},
      {"sweep", Key::mixed, "a table of grids, or a CSV file with a row for each point"}};
  return keys;
}

StudyReader::StudyReader(StudyDocument& document, const Keys& keys, bool sampled)
    : Value(document.values(), ""), document_(document), keys_(keys), sampled_(sampled) {}

const Key* StudyReader::declared(const std::string& name) const {
  for (const Keys* keys : {&keys_, &common_keys()}) {
    if (const auto found = std::ranges::find(*keys, name, &Key::name); found != keys->end()) {
      return &*found;
    }
  }
  return nullptr;
}

void StudyReader::check_keys() const {
  for (const std::string& name : names()) {
    if (const Key* key = declared(name)) {
      check_type(*find(name), *key);
    } else if (name != "kind") {
      std::vector<std::string> known;
      std::ranges::transform(keys_ + common_keys(), std::back_inserter(known), &Key::name);
      known.emplace_back("kind");
      allow(known);
    }
  }
}

std::optional<Value> StudyReader::find(const std::string& name) const {
  const Key* key = declared(name);
  assert(key != nullptr);
  const std::optional<Value> value = Value::find(name);
  return value ? std::optional(value->explained(key->help)) : std::nullopt;
}

Value StudyReader::get(const std::string& name) const {
  const Key* key = declared(name);
  assert(key != nullptr && !key->fallback.empty());
  return get(name, key->fallback).explained(key->help);
}

Value StudyReader::require(const std::string& name) const {
  if (!has(name)) {
    const Key* key = declared(name);
    assert(key != nullptr && !key->example.empty());
    throw InputError(name + " is missing", name,
                     fmt::format("add, for example, {} = {}, above any [table]; it is {}", name,
                                 key->example, key->help));
  }
  return *find(name);
}

std::size_t StudyReader::choice(const std::string& name) const {
  return (has(name) ? *find(name) : get(name)).choice(declared(name)->choices);
}

std::uint64_t StudyReader::sample_size(const std::string& name) const {
  return sampled_ || has(name) ? require(name).count() : 0;
}

std::uint64_t StudyReader::seed() const {
  return get("seed").count();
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

}  // namespace tallywalk
