#include "host/kinds/fit/model/count_law.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/base/wording.hpp"
#include "host/formula/compile.hpp"
#include "host/formula/graph.hpp"
#include "host/io/labels.hpp"
#include "host/kinds/birth_death/model/process.hpp"
#include "kernels/random/one_lane.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

DrawLaw law_of_subject(const std::string& statement, const std::string& subject, const Scope& scope,
                       const std::string& key) {
  if (const std::string name = drawn_name(statement, key); lower_case(name) != subject) {
    throw InputError(fmt::format("{} gives the law of {}", key, shortened(name)), key,
                     fmt::format("begin it with {} ~", subject));
  }
  return parse_law(statement.substr(statement.find('~') + 1), scope, key);
}

/// Returns an expression that is 1 if x lies in the domain, and otherwise 0.
Expression lies_in(Expression x, Domain domain) {
  Graph& graph = *x.graph;
  const auto [low, high] = closure(domain);
  Expression holds = call(domain == Domain::strictly_positive ? Op::greater : Op::greater_equal, x,
                          graph.constant(low));
  if (std::isfinite(high)) {
    holds = holds * call(Op::less_equal, x, graph.constant(high));
  }
  const bool is_whole = domain == Domain::count || domain == Domain::binary;
  return is_whole ? holds * call(Op::equal, x, call(Op::floor, x)) : holds;
}

/// Returns a program for the log density of the variable in `slot`. It gives NaN for 0 log 0.
kernels::Program density_program(const DrawLaw& law, int slot) {
  const DistributionInfo& kind = info(law.distribution);
  Graph graph;
  const Expression x = graph.variable(slot);
  Expression is_valid = lies_in(x, kind.support);
  Arguments<Expression> arguments;
  for (std::size_t k = 0; k < kind.arity(); ++k) {
    arguments[k] = graph.add(law.arguments[k]);
    is_valid = is_valid * lies_in(arguments[k], kind.parameters[k].domain);
  }
  for (const auto& [end, op] :
       {std::pair{kind.lower_end, Op::greater_equal}, std::pair{kind.upper_end, Op::less_equal}}) {
    is_valid = end ? is_valid * call(op, x, arguments[*end]) : is_valid;
  }
  const Formula density =
      graph.formula(call(Op::choose, is_valid, kind.log_density(x, arguments),
                         graph.constant(-std::numeric_limits<double>::infinity())));
  return lower_formulas(std::span(&density, 1));
}

}  // namespace

struct CountLaw::Compiled {
  DrawLaw law;
  /// The program's last input is x.
  kernels::Program program;
};

CountLaw::CountLaw(const std::string& statement, const std::string& subject, const Scope& scope,
                   const std::string& key) {
  const DrawLaw law = law_of_subject(statement, subject, scope, key);
  compiled_ = std::make_shared<Compiled>(
      Compiled{law, density_program(law, static_cast<int>(scope.variables.size()))});
}

Distribution CountLaw::distribution() const {
  return compiled_->law.distribution;
}

bool CountLaw::depends_on(int slot) const {
  return std::ranges::any_of(compiled_->law.arguments,
                             [&](const Formula& argument) { return argument.depends_on(slot); });
}

CountLaw CountLaw::given(std::span<const double> values) const {
  CountLaw fixed = *this;
  fixed.unknowns_.assign(values.begin(), values.end());
  return fixed;
}

Arguments<double> CountLaw::parameters(std::int64_t n, double t) const {
  boost::container::small_vector<double, 24> point = {static_cast<double>(n), t};
  point.insert(point.end(), unknowns_.begin(), unknowns_.end());
  return compiled_->law.values({point.data(), point.size()});
}

double CountLaw::log_density(double x, std::int64_t n, double t) const {
  const auto [a, b, c] = parameters(n, t);
  const double log =
      kernels::one_lane::log_density_of<kernels::Lane<double>>(distribution(), x, a, b, c).value;
  return std::isfinite(log) ? log : -std::numeric_limits<double>::infinity();
}

std::vector<double> CountLaw::log_densities(std::optional<double> x, std::int64_t first,
                                            std::size_t count, double t) const {
  constexpr std::size_t block = kernels::block_points;
  // The program's log gamma functions cancel, which past this size costs more than 1e-9.
  const bool is_small = std::max(x.value_or(0), static_cast<double>(first)) < 3e5;
  thread_local kernels::Interpreter interpreter;
  std::vector<double> inputs(block);
  inputs.insert(inputs.end(), block, t);
  for (const double value : unknowns_) {
    inputs.insert(inputs.end(), block, value);
  }
  inputs.insert(inputs.end(), block, x.value_or(0));
  std::vector<double> logs(count, NAN);
  for (std::size_t begin = 0; begin < count && is_small; begin += block) {
    std::iota(inputs.begin(), inputs.begin() + block, static_cast<double>(first + begin));
    if (!x) {
      std::copy_n(inputs.begin(), block, inputs.end() - block);
    }
    const std::size_t size = std::min(block, count - begin);
    interpreter.run(compiled_->program, inputs.data(), block, static_cast<int>(size));
    std::copy_n(interpreter.values(compiled_->program.results[0]), size, &logs[begin]);
  }
  for (double& log : logs) {
    if (!(log < std::numeric_limits<double>::infinity())) {
      log = log_density(x.value_or(first), first, t);
    }
    ++first;
  }
  return logs;
}

}  // namespace tallywalk
