#include "host/kinds/mcmc/model/sampling_statement.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Checks the parts of a statement that are known before any unknown is.
class StatementCheck {
 public:
  StatementCheck(const SamplingStatement& statement, const DataTable* data)
      : statement_(statement), law_(*statement.law), data_(data) {}

  void operator()() const {
    for (std::size_t k = 0; k < law_.arity(); ++k) {
      const auto [name, domain] = law_.parameters[k];
      const Expression argument = statement_.arguments[k];
      if (domain == Domain::count && argument->varies) {
        throw InputError(fmt::format("{} of {} depends on an unknown, in \"{}\"", name, law_.name,
                                     shortened(statement_.text)),
                         statement_.key,
                         "unknowns move continuously; draw a whole number with kind = \"gibbs\"");
      }
      require(argument, std::string(name), describe(domain),
              [&](double value) { return contains(law_.parameters[k].domain, value); });
    }
    // A beta density is 0 or infinite at its ends.
    const bool is_open = law_.support == Domain::probability;
    require(statement_.x, "the observation",
            is_open ? "a number strictly between 0 and 1" : describe(law_.support),
            [&](double value) {
              return contains(law_.support, value) && (!is_open || value * (1 - value) != 0);
            });
    if (law_.lower_end) {
      const Expression low = statement_.arguments[*law_.lower_end];
      require(statement_.arguments[*law_.upper_end] - low, "high - low",
              describe(Domain::strictly_positive), [](double value) { return value > 0; });
      require(statement_.x - low, "the observation less low", describe(Domain::non_negative),
              [](double value) { return value >= 0; });
    }
    if (law_.upper_end) {
      require(statement_.arguments[*law_.upper_end] - statement_.x,
              fmt::format("{} less the observation", law_.parameters[*law_.upper_end].name),
              describe(Domain::non_negative), [](double value) { return value >= 0; });
    }
  }

 private:
  void require(Expression part, const std::string& name, std::string_view wanted,
               const std::function<bool(double)>& is_valid) const {
    if (part->varies) {
      require_finite_data(part);
      return;
    }
    Graph& graph = *part.graph;
    const std::vector<double> values =
        graph.values(part, part->per_row ? graph.column(part->row_column).size() : 1);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!is_valid(values[row])) {
        refuse(part, row, fmt::format("{} is {}", name, values[row]),
               fmt::format("{} needs {} there", law_.name, wanted));
      }
    }
  }

  /// Such as log(x) in a + b*log(x), where it would leave the density undefined everywhere.
  void require_finite_data(Expression part) const {
    Graph& graph = *part.graph;
    const auto is_arithmetic = [](Expression a) {
      return a->per_row && a->varies && a->op != Op::choose;
    };
    for (const Expression term : graph.below({&part, 1}, is_arithmetic)) {
      const std::vector<double> values =
          term->is_data() ? graph.values(term, graph.column(term->row_column).size())
                          : std::vector<double>();
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (!std::isfinite(values[row])) {
          refuse(term, row, fmt::format("a function of the data is {}", values[row]),
                 "correct the row, or remove it");
        }
      }
    }
  }

  [[noreturn]] void refuse(Expression part, std::size_t row, const std::string& problem,
                           const std::string& hint) const {
    const std::string message = fmt::format("{} in \"{}\"", problem, shortened(statement_.text));
    if (part->per_row) {
      refuse_data_row(*data_,
                      statement_.factor != nullptr ? statement_.factor->first_row[row] : row,
                      message, hint);
    }
    throw InputError(message, statement_.key, hint);
  }

  const SamplingStatement& statement_;
  const DistributionInfo& law_;
  const DataTable* data_;
};

}  // namespace

void SamplingStatement::check(const DataTable* data) const {
  StatementCheck(*this, data)();
}

std::vector<std::pair<Expression, Expression>> SamplingStatement::constraints() const {
  std::vector<std::pair<Expression, Expression>> pairs;
  const auto keep_within = [&](Expression value, Domain domain) {
    const auto [low, high] = closure(domain);
    pairs.insert(pairs.end(), {{x.graph->constant(low), value}, {value, x.graph->constant(high)}});
  };
  for (std::size_t k = 0; k < law->arity(); ++k) {
    keep_within(arguments[k], law->parameters[k].domain);
  }
  keep_within(x, law->support);
  if (law->lower_end) {
    pairs.emplace_back(arguments[*law->lower_end], x);
  }
  if (law->upper_end) {
    pairs.emplace_back(x, arguments[*law->upper_end]);
  }
  std::erase_if(pairs, [](const auto& pair) {
    return (!pair.first->varies && !pair.second->varies) || pair.first.is(-HUGE_VAL) ||
           pair.second.is(HUGE_VAL);
  });
  return pairs;
}

Expression SamplingStatement::log_density(Ranges& ranges) const {
  Graph& graph = *x.graph;
  const auto with_walls = [&](Expression value, bool per_row) {
    for (const auto& [lesser, greater] : constraints()) {
      const bool may_fail = ranges(lesser).high > ranges(greater).low;
      if (may_fail && (lesser->per_row || greater->per_row) == per_row) {
        value =
            call(Op::choose, call(Op::greater, lesser, greater), graph.constant(-HUGE_VAL), value);
      }
    }
    return value;
  };
  Expression total = with_walls(law->log_density(x, arguments), true);
  for (const Expression part : {x, arguments[0], arguments[1], arguments[2]}) {
    if (part && part->per_row) {
      total = graph.apply(Op::sum, {total}, part->row_column);
      break;
    }
  }
  return with_walls(total, false);
}

std::optional<Arguments<double>> SamplingStatement::constant_arguments() const {
  Arguments<double> values = {};
  for (std::size_t k = 0; k < law->arity(); ++k) {
    if (!arguments[k]->is_constant()) {
      return std::nullopt;
    }
    values[k] = arguments[k]->value;
  }
  return values;
}

}  // namespace tallywalk
