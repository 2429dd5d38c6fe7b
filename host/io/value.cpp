#include "host/io/value.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/io/json.hpp"
#include "host/io/labels.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Point k of `count`, with both ends exact. Multiplying first gives 0.3 and not
/// 0.30000000000000004.
double between(double from, double to, std::size_t k, std::size_t count) {
  const auto steps = static_cast<long double>(count - 1);
  return k == 0
             ? from
             : static_cast<double>((from * (steps - k) + to * static_cast<long double>(k)) / steps);
}

std::vector<double> spaced(double from, double to, std::size_t count, bool by_ratios) {
  std::vector<double> points(count);
  for (std::size_t k = 0; k < count; ++k) {
    points[k] = by_ratios ? std::pow(10.0, between(std::log10(from), std::log10(to), k, count))
                          : between(from, to, k, count);
  }
  points.back() = to;
  points.front() = from;
  return points;
}

}  // namespace

bool Value::is_number() const {
  return json_->is_number();
}

bool Value::is_text() const {
  return json_->is_string();
}

bool Value::is_list() const {
  return json_->is_array();
}

bool Value::is_table() const {
  return json_->is_object();
}

void Value::fail(const std::string& expected, const std::string& hint) const {
  throw InputError(
      fmt::format("{} has {} where {} belongs", key_, shortened(json_text(*json_)), expected), key_,
      hint.empty() && !help_.empty() ? fmt::format("{} is {}", key_, help_) : hint);
}

Value Value::explained(std::string_view help) const {
  Value view = *this;
  view.help_ = help;
  return view;
}

double Value::number() const {
  if (!is_number() || std::isnan(json_->get<double>())) {
    fail("a number", is_text() ? "write numbers without quotes" : "");
  }
  return json_->get<double>();
}

std::int64_t Value::integer() const {
  if (!json_->is_number_integer()) {
    const double value = number();
    if (value != std::floor(value) || std::abs(value) >= 0x1p63) {
      fail("a whole number below 2^63");
    }
    *json_ = static_cast<std::int64_t>(value);
  }
  return json_->get<std::int64_t>();
}

std::uint64_t Value::count() const {
  if (integer() < 0) {
    fail("a whole number from 0");
  }
  return integer();
}

bool Value::boolean() const {
  if (!json_->is_boolean()) {
    fail("true or false");
  }
  return json_->get<bool>();
}

std::string Value::text() const {
  if (!is_text()) {
    fail("text in quotes");
  }
  return json_->get<std::string>();
}

std::string Value::formula() const {
  return is_number() ? fmt::format("{}", number()) : text();
}

std::string Value::lower_case() const {
  return *json_ = tallywalk::lower_case(text());
}

bool Value::is(std::string_view word) const {
  const bool equal = is_text() && tallywalk::lower_case(text()) == word;
  if (equal) {
    *json_ = word;
  }
  return equal;
}

std::size_t Value::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find_if(choices, [&](const auto& word) { return is(word); });
  if (found == choices.end()) {
    fail(fmt::format("one of {}", fmt::join(choices, ", ")), suggest(text(), choices));
  }
  return found - choices.begin();
}

std::vector<Value> Value::list() const {
  if (!is_list()) {
    fail("a list in [brackets]");
  }
  std::vector<Value> items;
  items.reserve(json_->size());
  for (Json& item : *json_) {
    items.push_back(Value(item, key_).explained(help_));
  }
  return items;
}

std::vector<double> Value::numbers() const {
  std::vector<double> numbers;
  std::ranges::transform(list(), std::back_inserter(numbers), &Value::number);
  return numbers;
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> texts;
  std::ranges::transform(list(), std::back_inserter(texts), &Value::text);
  return texts;
}

std::vector<double> Value::grid(std::size_t limit) const {
  const auto check_size = [&](double size) {
    if (size < 1 || size > static_cast<double>(limit)) {
      throw InputError(fmt::format("{} has {} points", key_, std::max(size, 0.0)), key_,
                       fmt::format("give from 1 up to the limit of {}", limit));
    }
    return static_cast<std::size_t>(size);
  };
  if (!is_table()) {
    std::vector<double> points = is_number() ? std::vector{number()} : numbers();
    check_size(static_cast<double>(points.size()));
    return points;
  }
  allow({"from", "to", "count", "log"});
  const double from = require("from", "0").number();
  const double to = require("to", "10").number();
  const bool by_ratios = has("log") && find("log")->boolean();
  if (!std::isfinite(to - from) || (by_ratios && std::min(from, to) <= 0)) {
    fail(by_ratios ? "a grid with finite ends above 0" : "a grid with finite ends");
  }
  if (!has("count") && (by_ratios || from != std::floor(from) || to != std::floor(to))) {
    fail("a grid with a count", "only a grid of whole numbers can do without count");
  }
  const std::size_t size =
      check_size(has("count") ? static_cast<double>(find("count")->count()) : to - from + 1);
  if (size == 1 && from != to) {
    fail("a grid with both its ends", "give a count of 2 or more, or a list of one number");
  }
  return spaced(from, to, size, by_ratios);
}

std::vector<std::string> Value::names() const {
  if (!is_table()) {
    fail("a table such as { name = value }");
  }
  std::vector<std::string> names;
  for (const auto& entry : json_->items()) {
    names.push_back(entry.key());
  }
  return names;
}

std::string Value::key_of(const std::string& name) const {
  return key_.empty() ? name : key_ + "." + name;
}

void Value::allow(const std::vector<std::string>& known) const {
  for (const std::string& name : names()) {
    if (std::ranges::find(known, name) == known.end()) {
      throw InputError(fmt::format("{} is not a known key", shortened(key_of(name))), key_of(name),
                       suggest(name, known));
    }
  }
}

bool Value::has(const std::string& name) const {
  return json_->contains(name);
}

std::optional<Value> Value::find(const std::string& name) const {
  return has(name) ? std::optional(Value((*json_)[name], key_of(name))) : std::nullopt;
}

Value Value::require(const std::string& name, const std::string& example) const {
  if (!has(name)) {
    throw InputError(fmt::format("{} is missing", key_of(name)), key_of(name),
                     fmt::format("add, for example, {} = {}{}", name, example,
                                 key_.empty() ? ", above any [table]" : ""));
  }
  return *find(name);
}

Value Value::get(const std::string& name, const std::string& fallback) const {
  if (!has(name)) {
    (*json_)[name] = Json::parse(fallback);
  }
  return *find(name);
}

}  // namespace tallywalk
