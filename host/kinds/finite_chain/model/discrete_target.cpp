#include "host/kinds/finite_chain/model/discrete_target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/base/cancellation.hpp"
#include "host/formula/interval.hpp"
#include "host/formula/logarithm.hpp"
#include "host/formula/parse.hpp"
#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// This limits the terms of sum(...) over all states, to about a minute's work.
constexpr double max_terms = 1e10;

/// A `Factor` is the prior or the likelihood, evaluated in logs.
class Factor {
 public:
  Factor(const ByState& given, const DiscreteMetropolis& model, std::string key)
      : key_(std::move(key)), list_(std::get_if<std::vector<double>>(&given)) {
    if (list_ == nullptr) {
      formula_ = parse_formula(std::get<std::string>(given),
                               {{"theta"}, model.parameters, model.data}, key_);
    }
  }
  Factor(const std::vector<double>& list, std::string key) : key_(std::move(key)), list_(&list) {}

  void check_fits(const States& states) const {
    if (list_ != nullptr && list_->size() != states.size()) {
      throw InputError(
          fmt::format("{} has {} entries for {} states", key_, list_->size(), states.size()), key_,
          "give one for each state");
    }
    if (list_ == nullptr && !states.numeric() && formula_.depends_on(0)) {
      throw InputError(fmt::format("{} uses theta, but the states are names", key_), key_,
                       "give a list with one number for each state");
    }
  }

  void require_formula() const {
    if (list_ != nullptr) {
      throw InputError(fmt::format("{} is a list, but the states have no end", key_), key_,
                       "give prior and log_likelihood as formulas in theta");
    }
  }

  /// Returns NaN if the factor is negative or undefined.
  double log_at(std::size_t index, double theta) const {
    if (in_logs()) {
      return written(index, theta);
    }
    return list_ != nullptr ? std::log((*list_)[index]) : log_of(formula_, {&theta, 1});
  }

  /// Returns an upper bound on the formula's log over the interval.
  double log_ceiling(const Interval& theta) const {
    const double high = enclose(formula_, {theta}).high;
    return in_logs() ? high : std::log(std::max(high, 0.0));
  }

  double checked_log_at(std::size_t index, double theta) const {
    const double value = log_at(index, theta);
    if (std::isnan(value) || value == infinity) {
      const double shown = written(index, theta);
      throw InputError(
          fmt::format("{} is {} at {}", key_,
                      std::isnan(shown) ? "undefined" : fmt::to_string(shown),
                      list_ != nullptr ? fmt::format("entry {}", index + 1)
                                       : fmt::format("theta = {}", theta)),
          key_,
          in_logs() ? "leave that state out, or use if(...) there: 0*log(0) is undefined, and "
                      "log(0) marks an impossible state"
                    : "a weight is finite and not negative");
    }
    return value;
  }

  double terms() const {
    const auto per_row = std::ranges::count_if(formula_.nodes(), &Node::per_row);
    return per_row == 0 ? 0 : static_cast<double>(per_row * formula_.data()->rows());
  }

 private:
  bool in_logs() const { return key_ == "log_likelihood"; }
  double written(std::size_t index, double theta) const {
    return list_ != nullptr ? (*list_)[index] : formula_({theta});
  }

  std::string key_;
  const std::vector<double>* list_;
  Formula formula_;
};

class LogPosterior {
 public:
  explicit LogPosterior(const DiscreteMetropolis& model)
      : prior(model.target.empty() ? Factor(model.prior, model, "prior")
                                   : Factor(model.target, "target")),
        likelihood(model.log_likelihood, model, "log_likelihood") {
    if (!model.target.empty() &&
        (model.prior != ByState("1") || model.log_likelihood != ByState("0"))) {
      throw InputError("target stands for prior and log_likelihood, and the study has both",
                       "target", "remove one or the other");
    }
  }

  /// Appends the log weights of the states that `log_weights` does not cover yet.
  void extend(const States& states, std::vector<double>& log_weights) const {
    if ((prior.terms() + likelihood.terms()) * static_cast<double>(states.size()) > max_terms) {
      throw InputError(fmt::format("the sums over the data have over {:g} terms for {} states",
                                   max_terms, states.size()),
                       "log_likelihood",
                       "use fewer states, or keep theta outside: sum(count)*log(theta)");
    }
    log_weights.reserve(states.size());
    for (std::size_t index = log_weights.size(); index < states.size(); ++index) {
      if (index % 64 == 0) {
        check_cancellation();
      }
      const double theta = states.numeric() ? states.values[index] : 0;
      const double log_prior = prior.checked_log_at(index, theta);
      // The likelihood need not be defined where the prior is 0.
      log_weights.push_back(
          log_prior == -infinity ? log_prior : log_prior + likelihood.checked_log_at(index, theta));
    }
  }

  /// Returns the log weight that the formulas give, or minus infinity if that is not valid.
  double probe(double theta) const {
    const double log_weight = prior.log_at(0, theta) + likelihood.log_at(0, theta);
    return std::isfinite(log_weight) ? log_weight : -infinity;
  }

  /// Returns the highest log weight that a search by the formulas' interval bounds finds.
  double heaviest(const Interval& thetas, double floor) const {
    const auto theta = highest_by_halving(thetas, floor, [this](const Interval& part) {
      const double log_prior = prior.log_ceiling(part);
      return log_prior == -infinity ? log_prior : log_prior + likelihood.log_ceiling(part);
    });
    return theta ? probe(*theta) : -infinity;
  }

  Factor prior;
  Factor likelihood;
};

void shift_to_zero(std::vector<double>& log_weights) {
  const double top = std::ranges::max(log_weights);
  if (top == -infinity) {
    throw InputError("every state has probability 0", "states",
                     "check the prior, the likelihood and the range of states");
  }
  for (double& log_weight : log_weights) {
    log_weight -= top;
  }
}

double log_sum(double a, double b) {
  return a == -infinity ? b : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// Returns the log of the estimated mass in each octave of states, the k-th of which begins at
/// index 2^k. Each octave up to 2^32 gets 16 probes, and a search for a peak between them.
std::vector<double> probe_octaves(const LogPosterior& posterior, double first) {
  constexpr int octaves = 32;
  constexpr int probes = 16;
  std::vector<double> mass(octaves, -infinity);
  for (int octave = 4; octave < octaves; ++octave) {
    const double spacing = std::ldexp(1.0, octave) / probes;
    for (int probe = 0; probe < probes; ++probe) {
      // Two neighbours are probed, in case every other state has no weight.
      for (const double offset : {0, 1}) {
        const double theta = first + (probes + probe) * spacing + offset;
        mass[octave] = log_sum(mass[octave], posterior.probe(theta) + std::log(spacing / 2));
      }
    }
    const Interval thetas = {first + probes * spacing, first + 2 * probes * spacing - 1};
    mass[octave] = std::max(mass[octave], posterior.heaviest(thetas, mass[octave]));
  }
  return mass;
}

/// Returns the log of the sum of weight * index^power from index 2^`from` on. The octaves past the
/// last are taken to shrink as the last two do, which is exact for a power law.
double log_tail_moment(const std::vector<double>& octaves, int from, int power) {
  const auto term = [&](int k) { return octaves[k] + power * std::log(std::ldexp(1.5, k)); };
  const int last = static_cast<int>(octaves.size()) - 1;
  double sum = -infinity;
  if (octaves[last] > -infinity) {
    const double shrinkage = std::expm1(term(last - 1) - term(last));
    if (power > 0 && shrinkage < 1e-6) {
      return infinity;
    }
    sum = term(last) - std::log(std::max(shrinkage, 1e-12));
  }
  for (int k = last; k >= from; --k) {
    sum = log_sum(term(k), sum);
  }
  return sum;
}

/// Finds which results depend on the states from index `kept` on. The number of `log_weights` is a
/// power of two, and the states past them are known only by their `octaves`.
void assess_tail(const std::vector<double>& log_weights, std::size_t kept, double first,
                 const std::vector<double>& octaves, TailEstimate& tail) {
  const double top = std::ranges::max(log_weights);
  const auto moment = [&](std::size_t begin, std::size_t end, double centre, int power) {
    double sum = 0;
    for (std::size_t i = begin; i < end; ++i) {
      const double distance = std::abs(static_cast<double>(i) - centre);
      const double square = distance * distance;
      sum += std::exp(log_weights[i] - top) * (power == 0   ? 1
                                               : power == 1 ? distance
                                                            : square * square);
    }
    return sum;
  };
  const double mass = moment(0, kept, 0, 0);
  const double mean_index = moment(0, kept, 0, 1) / mass;
  const auto beyond = [&](int power) {
    return moment(kept, log_weights.size(), mean_index, power) +
           std::exp(log_tail_moment(octaves, std::ilogb(log_weights.size()), power) - top);
  };
  tail.moves_mean = beyond(1) > 1e-6 * moment(0, kept, -first, 1);
  tail.moves_spectrum = beyond(4) > 1e-3 * moment(0, kept, mean_index, 4);
}

double log_total(const std::vector<double>& log_weights) {
  const double top = std::ranges::max(log_weights);
  double sum = 0;
  for (const double log_weight : log_weights) {
    sum += std::exp(log_weight - top);
  }
  return top == -infinity ? top : top + std::log(sum);
}

}  // namespace

DiscreteTarget finite_target(const DiscreteMetropolis& model, States states) {
  const LogPosterior posterior(model);
  posterior.prior.check_fits(states);
  posterior.likelihood.check_fits(states);
  DiscreteTarget target{.states = std::move(states)};
  posterior.extend(target.states, target.log_weights);
  shift_to_zero(target.log_weights);
  return target;
}

DiscreteTarget truncated_target(const DiscreteMetropolis& model, IntegersFrom integers,
                                std::optional<double> start) {
  const LogPosterior posterior(model);
  posterior.prior.require_formula();
  posterior.likelihood.require_formula();
  const auto first = static_cast<double>(integers.first);
  const std::vector<double> octaves = probe_octaves(posterior, first);
  const double start_index = std::clamp(start.value_or(first) - first, 0.0, max_states - 1.0);

  // The tail must be negligible beside the start too, or a chain there would reach the last state.
  DiscreteTarget target;
  std::vector<double>& log_weights = target.log_weights;
  double log_mass = 0;
  double negligible = 0;
  double log_rest = 0;
  int octave = std::max(6, std::ilogb(start_index + 1) + 1);
  do {
    octave = std::min(octave, std::ilogb(max_states));
    target.states = integer_states(first, std::size_t{1} << octave);
    posterior.extend(target.states, log_weights);
    log_mass = log_total(log_weights);
    const double at_start = log_weights[static_cast<std::size_t>(start_index)];
    negligible = (start && at_start > -infinity ? at_start : log_mass) + std::log(1e-10);
    log_rest = log_tail_moment(octaves, octave++, 0);
  } while (log_rest >= negligible && log_weights.size() < max_states);

  std::size_t kept = log_weights.size();
  while (static_cast<double>(kept) > start_index + 1 &&
         log_sum(log_rest, log_weights[kept - 1]) < negligible - std::log(100)) {
    log_rest = log_sum(log_rest, log_weights[--kept]);
  }
  assess_tail(log_weights, kept, first, octaves, target.tail);
  log_weights.resize(kept);
  target.states.values.resize(kept);
  target.tail.mass = std::exp(log_rest - log_sum(log_rest, log_mass));
  if (target.tail.mass > 1e-4) {
    throw InputError(
        fmt::format("an estimated {:.2g} of the posterior lies past theta = {}, where the limit of "
                    "{} states is reached",
                    target.tail.mass, target.states.values.back(), max_states),
        "states", "check that the posterior is proper, or give the states an end");
  }
  shift_to_zero(log_weights);
  return target;
}

}  // namespace tallywalk
