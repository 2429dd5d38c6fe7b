#include "host/formula/parse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "host/base/wording.hpp"
#include "host/formula/grammar.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

std::optional<int> position_of(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional<int>(found - names.begin());
}

std::string_view without(std::string_view text, std::string_view ends) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(ends)));
  return text.substr(0, text.find_last_not_of(ends) + 1);
}

/// Splits what the grammar matched as a name. A label may be quoted.
Reference split_reference(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\v\f";
  const std::size_t open = text.find('[');
  Reference reference{std::string(without(text.substr(0, open), blanks))};
  if (open != std::string_view::npos) {
    reference.index =
        without(without(text.substr(open + 1, text.rfind(']') - open - 1), blanks), "\"'");
  }
  return reference;
}

/// Turns what the grammar matches into nodes. Given a list of `references`, it resolves no names.
class Builder {
 public:
  Builder(const Scope& scope, const std::string& key, std::vector<Reference>* references = nullptr)
      : scope_(scope), key_(key), references_(references), formula_(scope.data) {}

  Formula& formula() { return formula_; }

  [[noreturn]] void fail(const std::string& problem, const std::string& hint) const {
    throw InputError(fmt::format("{} {}", key_, problem), key_, hint);
  }

  /// Words a syntax error. `rest` is the text from where it is.
  [[noreturn]] void fail_at(std::string_view rest, const char* advice) const {
    fail(rest.empty() ? "ends too early" : fmt::format("cannot be read at \"{}\"", shortened(rest)),
         !rest.empty() && (rest[0] & 0x80) != 0
             ? "type + - * / ^ and spaces as plain ASCII characters"
             : advice);
  }

  void nest(int levels) {
    depth_ += levels;
    if (depth_ > max_formula_depth) {
      fail(fmt::format("nests deeper than the limit of {} levels", max_formula_depth),
           "remove brackets that are not needed");
    }
  }

  void number(std::string text) {
    std::erase(text, '_');
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
      fail(fmt::format("holds {}, which a double cannot represent", shortened(text)),
           "choose other units");
    }
    formula_.push_constant(value);
  }

  void name(const std::string& text) {
    Reference reference = split_reference(text);
    if (references_ == nullptr) {
      return resolve(reference.index ? fmt::format("{}[{}]", reference.name, *reference.index)
                                     : reference.name);
    }
    reference.is_in_sum = inside_sum();
    const auto slot = std::ranges::find(*references_, reference) - references_->begin();
    if (slot == std::ssize(*references_)) {
      references_->push_back(std::move(reference));
    }
    formula_.push_variable(static_cast<int>(slot));
  }

  void resolve(const std::string& name) {
    const auto variable = position_of(scope_.variables, name);
    const auto parameter = scope_.parameters.find(name);
    const bool is_parameter = parameter != scope_.parameters.end();
    const int number =
        column_number(name, variable || is_parameter || name == "pi" || name == "inf");
    const bool is_column = number >= 0;
    if ((variable && is_parameter) || (is_column && inside_sum() && (variable || is_parameter))) {
      fail(fmt::format("uses {}, which names both a {} and a {}", name,
                       variable ? "variable" : "parameter",
                       variable && is_parameter ? "parameter" : "column of the data"),
           "rename one of them");
    }
    if (variable) {
      formula_.push_variable(*variable);
    } else if (is_parameter) {
      formula_.push_constant(parameter->second);
    } else if (is_column && inside_sum()) {
      scope_.data->numbers(number);
      formula_.push_column(number);
    } else if (is_column) {
      fail(fmt::format("uses the column {} outside a sum", name), "write sum(...) around it");
    } else if (name == "pi") {
      formula_.push_constant(std::numbers::pi);
    } else if (name == "inf") {
      formula_.push_constant(INFINITY);
    } else if (name.ends_with(']')) {
      fail(fmt::format("uses {}, which is not defined", shortened(name)),
           "only a metropolis study with priors can index its variables, as in \"z[school] ~ "
           "normal(0, 1)\"");
    } else {
      fail(fmt::format("uses {}, which is not defined", shortened(name)),
           fmt::format("give it a value under [parameters]; {}", suggest(name, known_names())));
    }
  }

  void open_call(const std::string& name) {
    std::vector<std::string> known;
    for (const Operation& function : operations()) {
      if (function.name == name) {
        if (function.op == Op::sum && !scope_.data) {
          fail("uses sum, but the study has no data", "add data = \"FILE.csv\"");
        }
        calls_.push_back({&function, 0});
        return;
      }
      if (!function.name.empty()) {
        known.emplace_back(function.name);
      }
    }
    const bool is_value = position_of(known_names(), name).has_value();
    // The nearest spelling of most of these is logit, which is the inverse function.
    constexpr std::string_view logistic_names[] = {
        "inv_logit", "invlogit", "ilogit", "inverse_logit", "expit", "sigmoid", "plogis"};
    if (std::ranges::count(logistic_names, name) > 0) {
      fail(fmt::format("calls {}, which is not a function", name), "did you mean logistic?");
    }
    fail(fmt::format("calls {}, which is not a function", shortened(name)),
         is_value ? fmt::format("write {}*(...) for a product", name) : suggest(name, known));
  }

  void argument() { ++calls_.back().arguments; }

  void close_call() {
    const auto [function, arguments] = calls_.back();
    calls_.pop_back();
    const bool takes_more = function->op == Op::min || function->op == Op::max;
    if (arguments < function->arity || (arguments > function->arity && !takes_more)) {
      fail(fmt::format("gives {} {} argument{}, but it takes {}", function->name, arguments,
                       arguments == 1 ? "" : "s", function->arity),
           "decimals are written with a point, and arguments are separated by commas");
    }
    for (int left = arguments; left >= function->arity; --left) {
      formula_.push(function->op);
    }
  }

 private:
  struct OpenCall {
    const Operation* function;
    int arguments;
  };

  /// The column of that name, or -1. A header may differ in letter case, unless the name
  /// `is_taken`.
  int column_number(const std::string& name, bool is_taken) const {
    const std::optional<std::size_t> found = scope_.data ? scope_.data->find(name) : std::nullopt;
    return found && (!is_taken || scope_.data->names[*found] == name) ? static_cast<int>(*found)
                                                                      : -1;
  }

  bool inside_sum() const {
    return std::ranges::any_of(calls_, [](OpenCall call) { return call.function->op == Op::sum; });
  }

  std::vector<std::string> known_names() const {
    std::vector<std::string> names = scope_.variables;
    for (const auto& [name, value] : scope_.parameters) {
      names.push_back(name);
    }
    if (scope_.data) {
      names.insert(names.end(), scope_.data->names.begin(), scope_.data->names.end());
    }
    return names;
  }

  const Scope& scope_;
  const std::string& key_;
  std::vector<Reference>* references_;
  Formula formula_;
  std::vector<OpenCall> calls_;
  int depth_ = 0;
};

Formula build(std::string_view text, Builder builder) {
  if (text.size() > max_formula_length) {
    builder.fail(
        fmt::format("has {} characters, and the limit is {}", text.size(), max_formula_length),
        "put repeated terms in a data file, and add them with sum(...)");
  }
  grammar::x3::parse(text.data(), text.data() + text.size(),
                     grammar::x3::with<grammar::BuilderTag>(builder)[grammar::whole]);
  return std::move(builder.formula());
}

}  // namespace

Formula parse_formula(std::string_view text, const Scope& scope, const std::string& key) {
  return build(text, Builder(scope, key));
}

std::optional<Reference> as_reference(std::string_view text) {
  return grammar::x3::parse(text.data(), text.data() + text.size(), grammar::only_name)
             ? std::optional(split_reference(text))
             : std::nullopt;
}

FormulaTemplate parse_template(std::string_view text, std::shared_ptr<const DataTable> data,
                               const std::string& key) {
  const Scope scope{.data = std::move(data)};
  std::vector<Reference> references;
  Formula formula = build(text, Builder(scope, key, &references));
  return {std::move(formula), std::move(references)};
}

}  // namespace tallywalk
