#include "host/formula/operations.hpp"

#include <cmath>

#include "kernels/random/one_lane.hpp"

namespace tallywalk {
namespace {

using Real = double;
using Lane = kernels::Lane<double>;
namespace lane = kernels::one_lane;

/// Unlike std::lgamma, writes no global sign.
Real log_gamma(Real x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

// min, max and if pass NaN on, so that an undefined value is never hidden.
constexpr Operation table[] = {
    {Op::constant, "", 0, nullptr},
    {Op::variable, "", 0, nullptr},
    {Op::column, "", 0, nullptr},
    {Op::indexed, "", 0, nullptr},
    {Op::sum, "sum", 1, nullptr},
    {Op::maximum, "", 1, nullptr},
    {Op::dot, "", 0, nullptr},
    {Op::scatter, "", 1, nullptr},
    {Op::add, "", 2, [](Real a, Real b, Real) { return a + b; }},
    {Op::subtract, "", 2, [](Real a, Real b, Real) { return a - b; }},
    {Op::multiply, "", 2, [](Real a, Real b, Real) { return a * b; }},
    {Op::divide, "", 2, [](Real a, Real b, Real) { return a / b; }},
    {Op::power, "", 2, [](Real a, Real b, Real) { return b == 2 ? a * a : std::pow(a, b); }},
    {Op::negate, "", 1, [](Real a, Real, Real) { return -a; }},
    {Op::less, "", 2, [](Real a, Real b, Real) -> Real { return a < b; }},
    {Op::less_equal, "", 2, [](Real a, Real b, Real) -> Real { return a <= b; }},
    {Op::greater, "", 2, [](Real a, Real b, Real) -> Real { return a > b; }},
    {Op::greater_equal, "", 2, [](Real a, Real b, Real) -> Real { return a >= b; }},
    {Op::equal, "", 2, [](Real a, Real b, Real) -> Real { return a == b; }},
    {Op::not_equal, "", 2, [](Real a, Real b, Real) -> Real { return a != b; }},
    {Op::choose, "if", 3,
     [](Real c, Real a, Real b) { return std::isnan(c) ? c
                                         : c != 0      ? a
                                                       : b; }},
    {Op::min, "min", 2, [](Real a, Real b, Real) { return a < b || std::isnan(a) ? a : b; }},
    {Op::max, "max", 2, [](Real a, Real b, Real) { return a > b || std::isnan(a) ? a : b; }},
    {Op::abs, "abs", 1, [](Real a, Real, Real) { return std::abs(a); }},
    {Op::sqrt, "sqrt", 1, [](Real a, Real, Real) { return std::sqrt(a); }},
    {Op::exp, "exp", 1, [](Real a, Real, Real) { return std::exp(a); }},
    {Op::log, "log", 1, [](Real a, Real, Real) { return std::log(a); }},
    {Op::log1p, "log1p", 1, [](Real a, Real, Real) { return std::log1p(a); }},
    {Op::expm1, "expm1", 1, [](Real a, Real, Real) { return std::expm1(a); }},
    {Op::lgamma, "lgamma", 1, [](Real a, Real, Real) { return log_gamma(a); }},
    {Op::sin, "sin", 1, [](Real a, Real, Real) { return std::sin(a); }},
    {Op::cos, "cos", 1, [](Real a, Real, Real) { return std::cos(a); }},
    {Op::floor, "floor", 1, [](Real a, Real, Real) { return std::floor(a); }},
    {Op::tanh, "tanh", 1, [](Real a, Real, Real) { return std::tanh(a); }},
    {Op::erf, "erf", 1, [](Real a, Real, Real) { return std::erf(a); }},
    {Op::logistic, "logistic", 1, [](Real a, Real, Real) { return lane::logistic<Lane>(a).value; }},
    {Op::logit, "logit", 1, [](Real a, Real, Real) { return lane::logit<Lane>(a).value; }},
    {Op::log1p_exp, "", 1, [](Real a, Real, Real) { return lane::log1p_exp<Lane>(a).value; }},
    {Op::log_add_exp, "", 2,
     [](Real a, Real b, Real) { return lane::log_add_exp<Lane>(a, b).value; }},
    {Op::log_erfc, "", 1, [](Real a, Real, Real) { return lane::log_erfc<Lane>(a).value; }},
    {Op::digamma, "", 1, [](Real a, Real, Real) { return lane::digamma<Lane>(a).value; }},
    {Op::multiply_no_nan, "", 2, [](Real a, Real b, Real) { return a == 0 ? 0 : a * b; }},
};

}  // namespace

std::span<const Operation> operations() {
  return table;
}

}  // namespace tallywalk
