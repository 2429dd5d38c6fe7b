#include "host/kinds/birth_death/model/process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "host/formula/idle_rows.hpp"
#include "host/formula/parse.hpp"
#include "kernels/birth_death/step/one_lane.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

RateFunction::RateFunction(const Rate& rate, const BirthDeath& model, std::string key,
                           const std::vector<std::string>& unknowns)
    : rate_(rate), key_(std::move(key)) {
  if (const auto* text = std::get_if<std::string>(&rate)) {
    Scope scope{{"n", "t"}, model.parameters, model.data};
    scope.variables.insert(scope.variables.end(), unknowns.begin(), unknowns.end());
    formula_ = parse_formula(*text, scope, key_);
  }
}

void RateFunction::give(std::span<const double> values) {
  if (formula_) {
    formula_ = formula_->given(first_unknown_slot, values);
  }
}

void RateFunction::narrow(double from, double until) {
  if (depends_on_time() && formula_->data() != nullptr) {
    const Interval variables[] = {{0, max_population}, {from, until}};
    narrowed_ = without_idle_rows(*formula(), variables);
  }
}

void RateFunction::shift(double start) {
  if (start == 0 || !depends_on_time()) {
    return;
  }
  Formula shifted(formula_->shared_data());
  for (const Node& node : formula_->nodes()) {
    shifted.push_like(node);
    if (node.op == Op::variable && node.slot == time_slot) {
      shifted.push_constant(start);
      shifted.push(Op::add);
    }
  }
  formula_ = std::move(shifted);
  narrowed_.reset();
  start_ += start;
}

double RateFunction::raw(std::int64_t n, double t) const {
  if (formula_) {
    return (*formula_)({static_cast<double>(n), t});
  }
  if (const auto* list = std::get_if<std::vector<double>>(&rate_)) {
    return n < std::ssize(*list) ? (*list)[n] : std::numeric_limits<double>::quiet_NaN();
  }
  return std::get<std::function<double(std::int64_t)>>(rate_)(n);
}

double RateFunction::operator()(std::int64_t n, double t) const {
  const double rate = raw(n, t);
  if (!formula_ || !(rate < 0)) {
    return rate;
  }
  using kernels::one_lane::is_rounded_root;
  using kernels::one_lane::is_rounded_zero;
  const bool root_in_n = n > 0 && is_rounded_root(rate, raw(n - 1, t), static_cast<double>(n));
  // At a root in t, the terms that cancel are about as large as the rate was earlier.
  const bool root_in_t =
      t > 0 && (is_rounded_zero(rate, raw(n, 0)) || is_rounded_zero(rate, 2 * raw(n, t / 2)));
  return root_in_n || root_in_t ? 0 : rate;
}

std::optional<Line> RateFunction::line(std::optional<double> time) const {
  if (time && depends_on_time()) {
    return as_line(formula_->given(time_slot, std::span(&*time, 1)), state_slot);
  }
  return formula_ ? as_line(*formula_, state_slot) : std::nullopt;
}

std::string RateFunction::too_large_hint(std::int64_t n, double t) const {
  if (!formula_) {
    return "give a finite rate for that state";
  }
  // stop_at helps only where the rate has grown with the population, and not at a pole.
  if (n > 1 && raw(n - 1, t) > 1e15 * std::abs(raw(1, t))) {
    return "the rate explodes with n; set stop_at, or cap it with min(...)";
  }
  return fmt::format("look for a division by 0, or an overflow, at that {}; min(...) can cap it",
                     depends_on_time() ? "state and time" : "state");
}

void RateFunction::refuse(std::int64_t n, double t) const {
  const std::string place =
      depends_on_time() ? fmt::format("n = {}, t = {:g}", n, start_ + t) : fmt::format("n = {}", n);
  const auto* list = std::get_if<std::vector<double>>(&rate_);
  if (list != nullptr && n >= std::ssize(*list)) {
    throw InputError(
        fmt::format("{} lists {} rates, but the population reaches {}", key_, list->size(), place),
        key_, "make the list longer, or end birth with a rate of 0");
  }
  const double rate = raw(n, t);
  if (rate < 0) {
    throw InputError(
        fmt::format("{} is {:g} at {}, and a rate cannot be negative", key_, rate, place), key_,
        formula_ ? fmt::format("write max(0, ...) if {}s stop there", key_)
                 : fmt::format("give a rate of 0 if {}s stop there", key_));
  }
  if (std::isinf(rate)) {
    throw InputError(fmt::format("{} is infinite at {}", key_, place), key_, too_large_hint(n, t));
  }
  throw InputError(fmt::format("{} is undefined at {}", key_, place), key_,
                   "look for 0/0, or the log or root of a negative number; if(...) can guard it");
}

Process::Process(const BirthDeath& model, std::vector<std::int64_t> stop_at,
                 const std::vector<std::string>& unknowns)
    : birth_(model.birth, model, "birth", unknowns),
      death_(model.death, model, "death", unknowns),
      stop_at_(std::move(stop_at)) {}

Process Process::given(std::span<const double> values) const {
  Process process = *this;
  process.birth_.give(values);
  process.death_.give(values);
  return process;
}

Process Process::narrowed(double from, double until) const {
  Process process = *this;
  process.birth_.narrow(from, until);
  process.death_.narrow(from, until);
  return process;
}

Process Process::starting_at(double start) const {
  Process process = *this;
  process.birth_.shift(start);
  process.death_.shift(start);
  return process;
}

Rates Process::rates(std::int64_t n, double t) const {
  if (std::ranges::find(stop_at_, n) != stop_at_.end()) {
    return {};
  }
  return {birth_(n, t), n == 0 ? 0 : death_(n, t)};
}

void Process::refuse(std::int64_t n, double t) const {
  (Rates::usable(birth_(n, t)) ? death_ : birth_).refuse(n, t);
}

std::optional<LinearRates> Process::linear(std::optional<double> time) const {
  const auto up = birth_.line(time);
  const auto down = death_.line(time);
  if (!up || !down || down->intercept != 0 || !Rates::usable(up->intercept) ||
      !Rates{up->slope, down->slope}.valid()) {
    return std::nullopt;
  }
  return LinearRates{.lambda = up->slope, .mu = down->slope, .a = up->intercept};
}

}  // namespace tallywalk
