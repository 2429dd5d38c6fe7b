#include "host/formula/draw_statement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/base/trimmed.hpp"
#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

std::string_view called_name(std::string_view text) {
  return trimmed(text.substr(0, text.find('(')));
}

std::vector<std::string_view> call_arguments(std::string_view text) {
  std::vector<std::string_view> arguments;
  std::size_t start = text.find('(');
  int depth = 0;
  for (std::size_t k = start; k < text.size(); ++k) {
    if (text[k] == '[') {
      k = std::min(text.find(']', k), text.size() - 1);
      continue;
    }
    depth += (text[k] == '(' ? 1 : 0) - (text[k] == ')' ? 1 : 0);
    if (depth == 0 || (depth == 1 && text[k] == ',')) {
      arguments.push_back(text.substr(start + 1, k - start - 1));
      start = k;
    }
    if (depth == 0) {
      return trimmed(text.substr(k + 1)).empty() ? arguments : decltype(arguments){};
    }
  }
  return {};
}

Arguments<double> DrawLaw::values(std::span<const double> point) const {
  const double second = arguments[1](point);
  return {arguments[0](point), second, arguments.size() > 2 ? arguments[2](point) : second};
}

std::string DrawLaw::describe(std::span<const double> point) const {
  const DistributionInfo& law = info(distribution);
  std::vector<std::string> values(law.arity());
  for (std::size_t k = 0; k < law.arity(); ++k) {
    values[k] = fmt::format("{} = {}", law.parameters[k].name, arguments[k](point));
  }
  return fmt::format("{}({})", law.name, fmt::join(values, ", "));
}

bool names_distribution(std::string_view text) {
  return text.find('(') != std::string_view::npos &&
         find_distribution(called_name(text)).has_value();
}

std::string drawn_name(std::string_view statement, const std::string& key) {
  const std::size_t tilde = statement.find('~');
  if (tilde == std::string_view::npos) {
    throw InputError(fmt::format("{} holds \"{}\", which has no ~", key, shortened(statement)), key,
                     "write a variable, ~ and a distribution, as in \"x ~ normal(0, 1)\"");
  }
  return std::string(trimmed(statement.substr(0, tilde)));
}

WrittenLaw split_law(std::string_view text, const std::string& key) {
  const std::optional<Distribution> distribution = find_distribution(called_name(text));
  if (!distribution) {
    throw InputError(fmt::format("{} draws from \"{}\", which is not a distribution", key,
                                 shortened(called_name(text))),
                     key, suggest_distribution(called_name(text)));
  }
  std::vector<std::string_view> arguments = call_arguments(text);
  const DistributionInfo& law = info(*distribution);
  const bool is_empty_call = arguments.size() == 1 && trimmed(arguments[0]).empty();
  if (law.arity() == 0 ? !is_empty_call : arguments.size() != law.arity()) {
    throw InputError(fmt::format("{} cannot be read at \"{}\"", key, shortened(trimmed(text))), key,
                     fmt::format("write {}, with nothing after it", law.signature()));
  }
  arguments.resize(law.arity());
  return {*distribution, std::move(arguments)};
}

DrawLaw parse_law(std::string_view text, const Scope& scope, const std::string& key) {
  const auto [distribution, arguments] = split_law(text, key);
  if (distribution == Distribution::flat) {
    throw InputError(fmt::format("{} uses flat(), which cannot be drawn from", key), key,
                     "write uniform(low, high), with finite ends");
  }
  DrawLaw law{distribution, {}};
  for (const std::string_view argument : arguments) {
    law.arguments.push_back(parse_formula(argument, scope, key));
  }
  if (arguments.size() == 1) {
    law.arguments.push_back(law.arguments[0]);
  }
  return law;
}

DrawStatement parse_statement(std::string_view text, const Scope& scope, const std::string& key) {
  return {slot_of(drawn_name(text, key), scope.variables, key),
          parse_law(text.substr(text.find('~') + 1), scope, key)};
}

int slot_of(const std::string& name, const std::vector<std::string>& variables,
            const std::string& key) {
  const auto found = std::ranges::find(variables, name);
  if (found == variables.end()) {
    throw InputError(fmt::format("{} names {}, which is not a variable", key, shortened(name)), key,
                     suggest(name, variables));
  }
  return static_cast<int>(found - variables.begin());
}

}  // namespace tallywalk
