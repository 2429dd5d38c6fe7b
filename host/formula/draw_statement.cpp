#include "host/formula/draw_statement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr DistributionInfo distributions[] = {
    {"normal", {"mean", "sd"}, "a finite mean, and an sd of at least 0"},
    {"lognormal", {"mu", "sigma"}, "a finite mu, and a sigma of at least 0"},
    {"uniform", {"low", "high"}, "finite ends, with low no greater than high"},
    {"exponential", {"rate", ""}, "a positive rate"},
    {"gamma", {"shape", "rate"}, "a positive shape and rate"},
    {"beta", {"a", "b"}, "a positive a and b"},
    {"poisson", {"mean", ""}, "a finite mean of at least 0", true},
    {"binomial", {"n", "p"}, "a whole n of at least 0, and a p from 0 to 1", true},
};

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view called_name(std::string_view text) {
  return trimmed(text.substr(0, text.find('(')));
}

const DistributionInfo* find_distribution(std::string_view name) {
  const auto* found = std::ranges::find(distributions, name, &DistributionInfo::name);
  return found == std::end(distributions) ? nullptr : found;
}

std::string signature(const DistributionInfo& law) {
  return fmt::format("{}({})", law.name,
                     fmt::join(law.parameters, law.parameters + law.arity(), ", "));
}

/// The texts between the commas of a call, or nothing if `text` is not one whole call.
std::vector<std::string_view> call_arguments(std::string_view text) {
  std::vector<std::string_view> arguments;
  std::size_t start = text.find('(');
  int depth = 0;
  for (std::size_t k = start; k < text.size(); ++k) {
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

}  // namespace

const DistributionInfo& info(Distribution distribution) {
  return distributions[static_cast<int>(distribution)];
}

std::string DrawLaw::describe(std::span<const double> point) const {
  const DistributionInfo& law = info(distribution);
  std::vector<std::string> values(law.arity());
  for (std::size_t k = 0; k < law.arity(); ++k) {
    values[k] = fmt::format("{} = {}", law.parameters[k], arguments[k](point));
  }
  return fmt::format("{}({})", law.name, fmt::join(values, ", "));
}

bool names_distribution(std::string_view text) {
  return text.find('(') != std::string_view::npos &&
         find_distribution(called_name(text)) != nullptr;
}

std::string drawn_name(std::string_view statement, const std::string& key) {
  const std::size_t tilde = statement.find('~');
  if (tilde == std::string_view::npos) {
    throw InputError(fmt::format("{} holds \"{}\", which has no ~", key, shortened(statement)), key,
                     "write a variable, ~ and a distribution, as in \"x ~ normal(0, 1)\"");
  }
  return std::string(trimmed(statement.substr(0, tilde)));
}

DrawLaw parse_law(std::string_view text, const Scope& scope, const std::string& key) {
  const DistributionInfo* law = find_distribution(called_name(text));
  if (law == nullptr) {
    std::vector<std::string> known;
    for (const DistributionInfo& distribution : distributions) {
      known.emplace_back(distribution.name);
    }
    throw InputError(fmt::format("{} draws from \"{}\", which is not a distribution", key,
                                 shortened(called_name(text))),
                     key, suggest(called_name(text), known));
  }
  const std::vector<std::string_view> arguments = call_arguments(text);
  if (arguments.size() != law->arity()) {
    throw InputError(fmt::format("{} cannot be read at \"{}\"", key, shortened(trimmed(text))), key,
                     fmt::format("write {}, with nothing after it", signature(*law)));
  }
  return {
      static_cast<Distribution>(law - distributions),
      {parse_formula(arguments.front(), scope, key), parse_formula(arguments.back(), scope, key)}};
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
