// The part of `StudyReader` that reads [parameters], and finds those that have no effect.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/formula/parse.hpp"
#include "host/io/study_reader.hpp"

namespace tallywalk {
namespace {

using Names = std::set<std::string>;

/// Adds the runs of letters and digits in `text`, among which are the names that it uses.
void add_words(std::string_view text, Names& words) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; };
  for (const char* at = text.begin(); at != text.end();) {
    const char* begin = std::find_if(at, text.end(), in_word);
    at = std::find_if_not(begin, text.end(), in_word);
    words.emplace(begin, at);
  }
}

/// Adds the words of all the texts under `value`.
void add_words(const Value& value, Names& words) {
  if (value.is_text()) {
    add_words(value.text(), words);
  } else if (value.is_list()) {
    for (const Value& item : value.list()) {
      add_words(item, words);
    }
  } else if (value.is_table()) {
    for (const std::string& name : value.names()) {
      add_words(*value.find(name), words);
    }
  }
}

/// Works out parameters that are formulas, each after those that it uses.
class DerivedParameters {
 public:
  DerivedParameters(std::map<std::string, Value> formulas, Parameters& known)
      : pending_(std::move(formulas)), known_(known) {}

  void evaluate_all() {
    while (!pending_.empty()) {
      evaluate(std::string(pending_.begin()->first));
    }
  }

 private:
  void evaluate(const std::string& name) {
    const Value formula = pending_.at(name);
    if (const auto again = std::ranges::find(chain_, name); again != chain_.end()) {
      throw InputError(fmt::format("the parameter {0} depends on itself: {1} uses {0}", name,
                                   fmt::join(again, chain_.end(), " uses ")),
                       formula.key(), "give one of these a number");
    }
    if (chain_.size() > max_formula_depth) {
      throw InputError(
          fmt::format("the formulas of parameters nest deeper than {} levels", max_formula_depth),
          formula.key());
    }
    chain_.push_back(name);
    Names words;
    add_words(formula.text(), words);
    for (const std::string& word : words) {
      if (pending_.contains(word)) {
        evaluate(word);
      }
    }
    chain_.pop_back();
    const double value =
        *parse_formula(formula.text(), {.parameters = known_}, formula.key()).constant();
    // A parameter that a kind provides as NaN has no value yet, so neither has this one.
    const auto is_pending = [&](const std::string& word) {
      return known_.contains(word) && std::isnan(known_.at(word));
    };
    if (std::isnan(value) && std::ranges::none_of(words, is_pending)) {
      formula.fail("a number", "the formula is undefined at these values of the others");
    }
    known_[name] = value;
    pending_.erase(name);
  }

  std::map<std::string, Value> pending_;
  Parameters& known_;
  /// The parameters being worked out, each of which uses the next.
  std::vector<std::string> chain_;
};

}  // namespace

const Parameters& StudyReader::parameters() const {
  if (parameters_) {
    return *parameters_;
  }
  Parameters known = provided_;
  std::map<std::string, Value> formulas;
  const auto table = find("parameters");
  for (const std::string& name : table ? table->names() : std::vector<std::string>()) {
    const Value value = *table->find(name);
    if (!value.is_number() && declared(name) != nullptr &&
        !(value.is_text() && used_parameters().contains(name))) {
      value.fail("a number", fmt::format("move {} above [parameters]", name));
    }
    if (value.is_text()) {
      formulas.emplace(name, value);
    } else {
      known[name] = value.number();
    }
  }
  DerivedParameters(std::move(formulas), known).evaluate_all();
  return parameters_.emplace(std::move(known));
}

void StudyReader::provide(Parameters defaults) {
  provided_ = std::move(defaults);
  parameters_.reset();
}

std::set<std::string> StudyReader::used_parameters() const {
  Names words;
  add_words(implied_formulas_, words);
  for (const auto& [name, value] : provided_) {
    words.insert(name);
  }
  for (const std::string& name : names()) {
    if (name != "parameters") {
      add_words(*Value::find(name), words);
    }
  }
  Names used;
  const auto table = find("parameters");
  while (table && !words.empty()) {
    const std::string word = std::move(words.extract(words.begin()).value());
    if (table->has(word) && used.insert(word).second) {
      add_words(*table->find(word), words);
    }
  }
  return used;
}

std::vector<std::string> StudyReader::review_parameters(const std::vector<std::string>& swept,
                                                        bool must_use) const {
  const Names in_use = used_parameters();
  const std::vector<std::string> used(in_use.begin(), in_use.end());
  std::vector<std::string> unused;
  for (const auto& [name, value] : parameters()) {
    if (!in_use.contains(name) && !provided_.contains(name)) {
      unused.push_back(name);
    }
  }
  std::vector<std::string> notes;
  for (const std::string& name : unused) {
    const bool is_swept = std::ranges::count(swept, name) > 0;
    const std::string key = (is_swept ? "sweep." : "parameters.") + name;
    if (declared(name) != nullptr && is_swept) {
      throw InputError(
          fmt::format("{} is a key of the study, and only parameters can be swept", name), key,
          "sweep a parameter, and use it in a formula, as in initial = \"start\"");
    }
    if (declared(name) != nullptr) {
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
