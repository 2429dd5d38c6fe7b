#include "host/formula/distributions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numbers>

#include "host/formula/graph.hpp"
#include "kernels/random/one_lane.hpp"

namespace tallywalk {
namespace {

using enum Domain;
using Formulas = const Arguments<Expression>&;
using Numbers = const Arguments<double>&;
using Location = DistributionInfo::Location;

// clang-format off
Expression log(Expression x) { return call(Op::log, x); }
Expression log1p(Expression x) { return call(Op::log1p, x); }
Expression lgamma(Expression x) { return call(Op::lgamma, x); }
/// weight * log(x), which is 0 where a weight that is known beforehand is.
Expression times_log(Expression weight, Expression x) { return weight->varies ? weight * log(x) : multiply_no_nan(weight, log(x)); }
// clang-format on

Expression normal(Expression x, Formulas p) {
  return -0.5 * power((x - p[0]) / p[1], 2) - log(p[1]) - kernels::one_lane::half_log_two_pi;
}

/// lgamma(x) - (x - 1/2) log(x) + x, the remainder of Stirling's formula plus a constant. Past
/// 1000, where those terms would cancel, it changes as 1/(12x) does, to within 3e-12.
Expression stirling_remainder(Expression x) {
  const Expression near = call(Op::min, x, x.graph->constant(1000));
  return lgamma(near) - (near - 0.5) * log(near) + near + (1.0 / 12) * (1 / x - 1 / near);
}

/// lgamma(x + k) - lgamma(x) - k log(x), which tends to 0 as x grows. As written, it would be
/// rounding noise at a large x, and that can be far higher than a posterior's true peak.
Expression log_gamma_ratio(Expression x, Expression k) {
  return (x + k - 0.5) * log1p(k / x) - k + (stirling_remainder(x + k) - stirling_remainder(x));
}

Expression student_t(Expression x, Expression df, Expression centre, Expression scale) {
  const Expression half = 0.5 * df;
  return log_gamma_ratio(half, x.graph->constant(0.5)) - kernels::one_lane::half_log_two_pi -
         log(scale) - (half + 0.5) * log1p(power((x - centre) / scale, 2) / df);
}

/// The part of a negative binomial's log probability in which the mean enters.
Expression negative_binomial_kernel(Expression k, Expression mean, Expression size) {
  return times_log(k, mean) - (k + size) * log1p(mean / size);
}

// clang-format off
const DistributionInfo distributions[] = {
    {"normal", {{{"mean"}, {"sd", strictly_positive}}}, "a finite mean, and an sd of at least 0", real,
     normal,
     [](Numbers p) { return Location{p[0], p[1]}; }},
    {"lognormal", {{{"mu"}, {"sigma", strictly_positive}}}, "a finite mu, and a sigma of at least 0", strictly_positive,
     [](Expression x, Formulas p) { return normal(log(x), p) - log(x); },
     [](Numbers p) { return Location{std::exp(p[0])}; }},
    {"uniform", {{{"low"}, {"high"}}}, "finite ends, with low no greater than high", real,
     [](Expression, Formulas p) { return -log(p[1] - p[0]); },
     [](Numbers p) { return Location{p[0] / 2 + p[1] / 2}; }, 0, 1},
    {"exponential", {{{"rate", strictly_positive}}}, "a positive rate", non_negative,
     [](Expression x, Formulas p) { return log(p[0]) - p[0] * x; },
     [](Numbers p) { return Location{1 / p[0]}; }},
    {"gamma", {{{"shape", strictly_positive}, {"rate", strictly_positive}}}, "a positive shape and rate", strictly_positive,
     [](Expression x, Formulas p) { return times_log(p[0] - 1, x) - p[1] * x + p[0] * log(p[1]) - lgamma(p[0]); },
     [](Numbers p) { return Location{p[0] / p[1]}; }},
    {"beta", {{{"a", strictly_positive}, {"b", strictly_positive}}}, "a positive a and b", probability,
     [](Expression x, Formulas p) { return times_log(p[0] - 1, x) + times_log(p[1] - 1, 1 - x) + (lgamma(p[0] + p[1]) - lgamma(p[0]) - lgamma(p[1])); },
     [](Numbers) { return Location{0.5}; }},
    {"poisson", {{{"mean", non_negative}}}, "a finite mean of at least 0", count,
     [](Expression k, Formulas p) { return times_log(k, p[0]) - p[0] - lgamma(k + 1); },
     [](Numbers p) { return Location{p[0]}; }},
    {"binomial", {{{"n", count}, {"p", probability}}}, "a whole n of at least 0, and a p from 0 to 1", count,
     [](Expression k, Formulas p) { return times_log(k, p[1]) + times_log(p[0] - k, 1 - p[1]) + (lgamma(p[0] + 1) - lgamma(k + 1) - lgamma(p[0] - k + 1)); },
     [](Numbers p) { return Location{p[0] * p[1]}; }, {}, 0},
    {"cauchy", {{{"centre"}, {"scale", strictly_positive}}}, "a finite centre, and a positive scale", real,
     [](Expression x, Formulas p) { return -log1p(power((x - p[0]) / p[1], 2)) - log(std::numbers::pi * p[1]); },
     [](Numbers p) { return Location{p[0], p[1]}; }},
    {"student_t", {{{"df", strictly_positive}, {"centre"}, {"scale", strictly_positive}}}, "a finite centre, and a positive df and scale", real,
     [](Expression x, Formulas p) { return student_t(x, p[0], p[1], p[2]); },
     [](Numbers p) { return Location{p[1], p[2]}; }},
    {"laplace", {{{"centre"}, {"scale", strictly_positive}}}, "a finite centre, and a positive scale", real,
     [](Expression x, Formulas p) { return -call(Op::abs, x - p[0]) / p[1] - log(2 * p[1]); },
     [](Numbers p) { return Location{p[0], p[1]}; }},
    {"inverse_gamma", {{{"shape", strictly_positive}, {"scale", strictly_positive}}}, "a positive shape and scale", strictly_positive,
     [](Expression x, Formulas p) { return p[0] * log(p[1]) - lgamma(p[0]) - (p[0] + 1) * log(x) - p[1] * (1 / x); },
     [](Numbers p) { return Location{p[1] / p[0]}; }},
    {"weibull", {{{"shape", strictly_positive}, {"scale", strictly_positive}}}, "a positive shape and scale", strictly_positive,
     [](Expression x, Formulas p) { return log(p[0]) - log(x) + p[0] * (log(x) - log(p[1])) - call(Op::exp, p[0] * (log(x) - log(p[1]))); },
     [](Numbers p) { return Location{p[1]}; }},
    {"bernoulli", {{{"p", probability}}}, "a p from 0 to 1", binary,
     [](Expression k, Formulas p) { return p[0]->per_row ? log(call(Op::choose, k, p[0], 1 - p[0])) : times_log(k, p[0]) + times_log(1 - k, 1 - p[0]); },
     [](Numbers p) { return Location{p[0]}; }},
    {"negative_binomial", {{{"mean", non_negative}, {"size", strictly_positive}}}, "a finite mean of at least 0, and a positive size", count,
     [](Expression k, Formulas p) { return negative_binomial_kernel(k, p[0], p[1]) + log_gamma_ratio(p[1], k) - lgamma(k + 1); },
     [](Numbers p) { return Location{p[0]}; }},
    {"geometric", {{{"mean", non_negative}}}, "a finite mean of at least 0", count,
     [](Expression k, Formulas p) { return negative_binomial_kernel(k, p[0], k.graph->constant(1)); },
     [](Numbers p) { return Location{p[0]}; }},
    {"flat", {}, "no parameters", real,
     [](Expression x, Formulas) { return x.graph->constant(0); },
     [](Numbers) { return Location{0}; }}};

/// Other programs' names for these distributions, in lower case and without underscores.
constexpr std::pair<std::string_view, Distribution> synonyms[] = {
    {"norm", Distribution::normal}, {"gaussian", Distribution::normal},
    {"lnorm", Distribution::lognormal}, {"unif", Distribution::uniform},
    {"exp", Distribution::exponential}, {"pois", Distribution::poisson},
    {"binom", Distribution::binomial}, {"t", Distribution::student_t},
    {"student", Distribution::student_t}, {"doubleexponential", Distribution::laplace},
    {"invgamma", Distribution::inverse_gamma}, {"bern", Distribution::bernoulli},
    {"negbinomial", Distribution::negative_binomial}, {"negbinomial2", Distribution::negative_binomial},
    {"negbin", Distribution::negative_binomial}, {"nbinom", Distribution::negative_binomial},
    {"geom", Distribution::geometric}};

/// Distributions that are written in another way here.
constexpr std::pair<std::string_view, std::string_view> rewordings[] = {
    {"halfnormal", "write normal(0, sd), and give the variable the bounds [0, inf]"},
    {"halfcauchy", "write cauchy(0, scale), and give the variable the bounds [0, inf]"},
    {"bernoullilogit", "write bernoulli(logistic(...))"},
    {"binomiallogit", "write binomial(n, logistic(...))"},
    {"poissonlog", "write poisson(exp(...))"}};
// clang-format on

static_assert(std::size(distributions) == static_cast<std::size_t>(Distribution::flat) + 1);

std::string plain(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) {
      letters += static_cast<char>(std::tolower(letter));
    }
  }
  return letters;
}

/// Whether one letter added, dropped or changed, or two that are swapped, turns a into b.
bool is_typo(std::string_view a, std::string_view b) {
  const auto same = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(same);
  b.remove_prefix(same);
  while (!a.empty() && !b.empty() && a.back() == b.back()) {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  return (a.size() <= 1 && b.size() <= 1) ||
         (a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0]);
}

}  // namespace

Bounds closure(Domain domain) {
  const bool is_unit = domain == probability || domain == binary;
  return {domain == real ? -HUGE_VAL : 0, is_unit ? 1 : HUGE_VAL};
}

bool contains(Domain domain, double value) {
  const auto [low, high] = closure(domain);
  const bool is_whole = value == std::floor(value);
  return std::isfinite(value) && value >= low && value <= high &&
         (domain != strictly_positive || value > 0) &&
         ((domain != count && domain != binary) || is_whole);
}

std::string_view describe(Domain domain) {
  constexpr std::string_view texts[] = {"a finite number",
                                        "a positive number",
                                        "a number of at least 0",
                                        "a number from 0 to 1",
                                        "a whole number of at least 0",
                                        "0 or 1"};
  return texts[static_cast<int>(domain)];
}

std::size_t DistributionInfo::arity() const {
  return std::ranges::count_if(parameters, [](const Parameter& p) { return !p.name.empty(); });
}

std::string DistributionInfo::signature() const {
  std::vector<std::string_view> names(arity());
  std::ranges::transform(std::span(parameters).first(arity()), names.begin(), &Parameter::name);
  return fmt::format("{}({})", name, fmt::join(names, ", "));
}

bool DistributionInfo::accepts(const Arguments<double>& arguments) const {
  for (std::size_t k = 0; k < arity(); ++k) {
    if (!contains(parameters[k].domain, arguments[k])) {
      return false;
    }
  }
  return !lower_end || contains(strictly_positive, arguments[*upper_end] - arguments[*lower_end]);
}

Bounds DistributionInfo::bounds(const Arguments<double>& arguments) const {
  return {lower_end ? arguments[*lower_end] : closure(support).low,
          upper_end ? arguments[*upper_end] : closure(support).high};
}

const DistributionInfo& info(Distribution distribution) {
  return distributions[static_cast<int>(distribution)];
}

std::optional<Distribution> find_distribution(std::string_view name) {
  const auto* found = std::ranges::find(distributions, name, &DistributionInfo::name);
  return found == std::end(distributions)
             ? std::nullopt
             : std::optional(static_cast<Distribution>(found - distributions));
}

std::string suggest_distribution(std::string_view name) {
  const std::string letters = plain(name);
  const auto offer = [](const DistributionInfo& law) {
    return fmt::format("did you mean {}?", law.signature());
  };
  for (const auto& [other, hint] : rewordings) {
    if (letters == other) {
      return std::string(hint);
    }
  }
  for (const auto& [other, distribution] : synonyms) {
    if (letters == other) {
      return offer(info(distribution));
    }
  }
  std::vector<std::string_view> names;
  for (const DistributionInfo& law : distributions) {
    // A first letter changes the law: igamma is not gamma, and zeta is not beta.
    if (is_typo(letters, plain(law.name)) && letters[0] == law.name[0]) {
      return offer(law);
    }
    names.push_back(law.name);
  }
  return fmt::format("the known ones are {}", fmt::join(names, ", "));
}

double log_density_at(Distribution distribution, double x, const Arguments<double>& arguments) {
  const auto [a, b, c] = arguments;
  return distribution == Distribution::flat
             ? 0
             : kernels::one_lane::log_density_of<kernels::Lane<double>>(distribution, x, a, b, c)
                   .value;
}

}  // namespace tallywalk
