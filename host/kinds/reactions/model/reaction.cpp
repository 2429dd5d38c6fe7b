#include "host/kinds/reactions/model/reaction.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// A larger coefficient is treated as a variable one, so that fixed changes fit 32 bits.
constexpr double largest_fixed_coefficient = 1e9;

[[noreturn]] void refuse_ambiguous_rate(const Reaction& written, const std::string& label) {
  std::string mass_action;
  for (const auto& [species, coefficient] : written.reactants) {
    mass_action += coefficient == "2" ? fmt::format("*{0}*({0} - 1)/2", species) : "*" + species;
  }
  const bool is_sum = written.rate.find_first_of("+-<>=") != std::string::npos;
  const std::string rate = is_sum ? "(" + shortened(written.rate) + ")" : shortened(written.rate);
  throw InputError(fmt::format("the rate of the reaction {} names no species", label), "reactions",
                   fmt::format("a rate is the whole propensity: write {0}{1} for mass action, or "
                               "{0}*({2} > 0) for a constant rate",
                               rate, mass_action, written.reactants.front().species));
}

DrawLaw coefficient_law(const ReactionTerm& term, NetworkNames& names) {
  DrawLaw law =
      names_distribution(term.coefficient)
          ? parse_law(term.coefficient, names.scope(), "reactions")
          : DrawLaw{Distribution::flat,
                    std::vector(2, parse_formula(term.coefficient, names.scope(), "reactions"))};
  if (law.distribution != Distribution::flat && !info(law.distribution).is_discrete) {
    throw InputError(fmt::format("reactions draws a coefficient from {}, which gives fractions",
                                 info(law.distribution).name),
                     "reactions",
                     "use poisson, binomial, geometric, negative_binomial or bernoulli");
  }
  for (Formula& argument : law.arguments) {
    const Expression value = names.resolve(argument);
    if (!term.coefficient.ends_with(')') && names.uses(value, 0, names.species())) {
      throw InputError(
          fmt::format("reactions has no + in \"{} {}\"", shortened(term.coefficient), term.species),
          "reactions", "put a coefficient that depends on a species in brackets");
    }
    argument = names.formula(value, "reactions");
  }
  return law;
}

void add_terms(const Reaction& written, NetworkNames& names, ModelReaction& reaction) {
  std::map<int, std::int64_t> changes;
  for (const int sign : {-1, 1}) {
    std::map<int, std::int64_t> amounts;
    std::multiset<int> seen;
    for (const ReactionTerm& term : sign < 0 ? written.reactants : written.products) {
      const int species = *seen.insert(slot_of(term.species, names.slots(), "reactions"));
      DrawLaw law = coefficient_law(term, names);
      const auto fixed =
          law.distribution == Distribution::flat ? law.arguments[0].constant() : std::nullopt;
      if (fixed && !as_count(*fixed)) {
        throw InputError(
            fmt::format("reactions has the coefficient {} for {}", *fixed, term.species),
            "reactions", "a coefficient is a whole number, and not negative");
      }
      if (fixed && static_cast<double>(amounts[species]) + *fixed <= largest_fixed_coefficient) {
        amounts[species] += std::llround(*fixed);
      } else {
        reaction.terms.push_back({species, sign, std::move(law)});
      }
    }
    for (const VariableTerm& term : reaction.terms) {
      if (sign < 0 && seen.count(term.species) > 1) {
        throw InputError(fmt::format("reactions has {} twice on its left, with a coefficient "
                                     "that is not fixed",
                                     names.slots()[term.species]),
                         "reactions", "write it once");
      }
    }
    for (const auto& [species, amount] : amounts) {
      changes[species] += sign * amount;
      if (sign < 0 && amount > 0) {
        reaction.needs.push_back({species, amount});
      }
    }
  }
  for (const auto& [species, amount] : changes) {
    if (amount != 0) {
      reaction.changes.push_back({species, amount});
    }
  }
}

}  // namespace

std::optional<double> as_count(double value) {
  const double whole = std::round(value);
  const bool is_close = std::abs(value - whole) <= std::min(1e-3, 1e-12 * whole);
  return is_close && whole >= 0 && whole < 0x1p53 ? std::optional(whole + 0.0) : std::nullopt;
}

ModelReaction resolve_reaction(const Reaction& written, NetworkNames& names) {
  ModelReaction reaction;
  reaction.label =
      written.name.empty() ? fmt::format("\"{}\"", shortened(written.text())) : written.name;
  Expression rate;
  try {
    add_terms(written, names, reaction);
    rate = names.parse(written.rate, "reactions");
  } catch (const InputError& error) {
    // A message that begins with the key is about this reaction's own text.
    constexpr std::string_view key = "reactions";
    if (!error.message().starts_with(key)) {
      throw;
    }
    throw InputError("the reaction " + reaction.label + error.message().substr(key.size()),
                     error.key(), error.hint());
  }
  if (!written.reactants.empty() && !written.rate_is_total &&
      !names.uses(rate, 0, names.species())) {
    refuse_ambiguous_rate(written, reaction.label);
  }
  reaction.rate = names.formula(rate, "reactions");
  return reaction;
}

}  // namespace tallywalk
