#include "host/kinds/mcmc/model/statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/formula/log_space.hpp"
#include "host/kinds/mcmc/model/sampling_statement.hpp"
#include "host/numerics/transform.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Definitions are written out wherever they are used, up to this many operations.
constexpr double most_operations = 2e6;

struct Unknown {
  Declaration declaration;
  int first_slot = 0;
  /// The prior's line, or nothing for a variable that is only listed.
  std::string prior = {};
};

/// A range around the centre of a prior to start from, or nothing if that lies outside the bounds.
/// It is narrow even where the prior is vague, because a likelihood may overflow far out.
std::optional<std::string> start_near(const DistributionInfo& law, const Arguments<double>& values,
                                      Bounds bounds) {
  const auto [centre, scale] = law.location(values);
  const ConstrainingTransform transform(bounds);
  const double u = transform.inverse(centre);
  const double below = transform.value(u - 1);
  const double above = transform.value(u + 1);
  const double reach = law.support == Domain::real && !law.lower_end ? scale : HUGE_VAL;
  const double low = std::max(std::min(below, above), centre - reach);
  const double high = std::min(std::max(below, above), centre + reach);
  return std::isfinite(u) && std::isfinite(high - low)
             ? std::optional(fmt::format("uniform({}, {})", low, high))
             : std::nullopt;
}

class StatementLowering {
 public:
  StatementLowering(const Metropolis& model, SamplerModel& lowered)
      : model_(model), lowered_(lowered), names_(graph_, model.parameters, model.data) {}

  void operator()() {
    declare_unknowns();
    const std::vector<Declaration> definitions = declare_definitions();
    for (const Unknown& unknown : unknowns_) {
      if (!unknown.prior.empty()) {
        add_prior(unknown);
      }
    }
    for (const std::string& line : model_.likelihood) {
      add_likelihood(line);
    }
    for (const Declaration& definition : definitions) {
      report(definition);
    }
    set_bounds();
    set_density();
    set_default_start();
    lowered_.notes = names_.notes();
  }

 private:
  /// The variables that are listed come first, in their order.
  void declare_unknowns() {
    std::vector<std::pair<std::string, std::string>> lines;
    lines.reserve(model_.variables.size() + model_.priors.size());
    for (const std::string& name : model_.variables) {
      lines.emplace_back(name, "");
    }
    for (const std::string& prior : model_.priors) {
      const std::string left = drawn_name(prior, "priors");
      const auto listed = std::ranges::find_if(lines, [&](const auto& line) {
        return line.second.empty() &&
               (line.first == left || line.first == left.substr(0, left.find('[')));
      });
      (listed == lines.end() ? lines.emplace_back() : *listed) = {left, prior};
    }
    std::vector<std::string>& variables = lowered_.scope.variables = {};
    for (const auto& [left, prior] : lines) {
      const std::string key = prior.empty() ? "variables" : "priors";
      const Unknown& unknown =
          unknowns_.emplace_back(Unknown{names_.declaration(left, key), lowered_.size(), prior});
      names_.add_unknown(unknown.declaration, unknown.first_slot);
      add_elements(unknown.declaration, variables, key);
    }
    if (variables.empty()) {
      throw InputError("the model has no unknowns", "priors",
                       "add priors = [\"mu ~ normal(0, 1)\"] or the like");
    }
  }

  void add_elements(const Declaration& declaration, std::vector<std::string>& list,
                    const std::string& key) {
    if (list.size() + declaration.size() > max_variables) {
      throw InputError(
          fmt::format("with {}, {} has {} values, and the limit is {}", declaration.name, key,
                      list.size() + declaration.size(), max_variables),
          key, "use fewer groups, and check that each index is a column of labels");
    }
    if (declaration.factor != nullptr) {
      lowered_.indexed.push_back({declaration.name, model_.data->names[declaration.factor->column],
                                  lowered_.size() + lowered_.derived_names.size(),
                                  declaration.factor->labels});
    }
    for (std::size_t level = 0; level < declaration.size(); ++level) {
      list.push_back(declaration.element(level));
    }
  }

  std::vector<Declaration> declare_definitions() {
    std::vector<Declaration> definitions;
    for (const std::string_view line : model_.define) {
      const std::size_t sign = line.find('=');
      if (sign == std::string_view::npos) {
        throw InputError(fmt::format("define holds \"{}\", which has no =", shortened(line)),
                         "define", "write a name, = and a formula, as in \"sd = exp(log_sd)\"");
      }
      definitions.push_back(names_.declaration(line.substr(0, sign), "define"));
      names_.add_definition(definitions.back(), line.substr(sign + 1));
    }
    return definitions;
  }

  const SamplingStatement& add_statement(const std::string& key, const std::string& line,
                                         const RowSet& rows) {
    const Expression x = names_.expression(drawn_name(line, key), rows, key);
    const WrittenLaw written = split_law(std::string_view(line).substr(line.find('~') + 1), key);
    SamplingStatement statement{key, line, &info(written.distribution), x, {}, rows.factor};
    std::ranges::transform(
        written.arguments, statement.arguments.begin(),
        [&](std::string_view text) { return names_.expression(text, rows, key); });
    return statements_.emplace_back(std::move(statement));
  }

  void add_prior(const Unknown& unknown) {
    const SamplingStatement& prior =
        add_statement("priors", unknown.prior, RowSet::of_levels(unknown.declaration.factor));
    if (prior.law->is_discrete) {
      throw InputError(fmt::format("the prior of {} is on whole numbers", unknown.declaration.name),
                       "priors",
                       "unknowns move continuously; sum it out in log_density, or draw it with "
                       "kind = \"gibbs\"");
    }
    prior.check(model_.data.get());
  }

  void add_likelihood(const std::string& line) {
    const SamplingStatement& statement =
        add_statement("likelihood", line, {.is_data = model_.data != nullptr});
    if (statement.x->varies) {
      throw InputError(
          fmt::format("likelihood has an unknown on the left of \"{}\"", shortened(line)),
          "likelihood",
          "the left side is a formula in the data; move the unknown to the right, or the line to "
          "priors");
    }
    statement.check(model_.data.get());
  }

  Formula written_out(Expression expression, const std::string& key) {
    if (graph_.tree_size(expression) > most_operations) {
      throw InputError(
          fmt::format("with its definitions written out, the model has over {:.0f} operations",
                      most_operations),
          key, "use each definition fewer times within the others");
    }
    return graph_.formula(expression);
  }

  /// A definition that no unknown enters is a shorthand too.
  void report(const Declaration& definition) {
    Expression value = names_.reported_value(definition.name);
    if (!value || !value->varies) {
      return;
    }
    add_elements(definition, lowered_.derived_names, "define");
    if (definition.factor != nullptr && !value->per_row) {
      value = value + graph_.apply(Op::column, {},
                                   graph_.add_column(std::vector<double>(definition.size())));
    }
    lowered_.derived.push_back(written_out(value, "define"));
  }

  void narrow(const Unknown& unknown, Bounds within, const std::string& key) {
    const auto bounds =
        std::span(lowered_.bounds).subspan(unknown.first_slot, unknown.declaration.size());
    for (Bounds& own : bounds) {
      const Bounds both = {std::max(own.low, within.low), std::min(own.high, within.high)};
      if (!(both.low < both.high) || !(within.low < within.high)) {
        throw InputError(
            fmt::format("{} must lie in [{}, {}] and in [{}, {}], which leaves no room",
                        unknown.declaration.name, own.low, own.high, within.low, within.high),
            key, "check its bounds, its prior and the data against each other");
      }
      own = both;
    }
  }

  /// The unknown that an expression is, with all its elements, or null if it is something else.
  const Unknown* whole_unknown(Expression expression) const {
    if (expression->op != Op::variable && expression->op != Op::indexed) {
      return nullptr;
    }
    std::vector<double> slots = {static_cast<double>(expression->slot)};
    if (expression->per_row) {
      slots.assign(graph_.column(expression->slot).begin(), graph_.column(expression->slot).end());
      std::ranges::sort(slots);
      slots.erase(std::ranges::unique(slots).begin(), slots.end());
    }
    const auto found = std::ranges::find_if(unknowns_, [&](const Unknown& unknown) {
      return !slots.empty() && unknown.first_slot == slots[0] &&
             unknown.declaration.size() == slots.size();
    });
    return found == unknowns_.end() ? nullptr : &*found;
  }

  /// Turns lesser <= greater into a bound, if one side is an unknown.
  void narrow_by(Expression lesser, Expression greater, const std::string& key) {
    const auto range = [&](Expression side) {
      return side->is_constant() ? Interval::point(side->value) : Ranges(lowered_.bounds)(side);
    };
    // A single unknown must pass every row of the data, and not only the least demanding.
    if (const Unknown* unknown = whole_unknown(greater)) {
      const bool meets_all = !greater->per_row && !lesser->varies;
      narrow(*unknown, {.low = meets_all ? range(lesser).high : range(lesser).low}, key);
    }
    if (const Unknown* unknown = whole_unknown(lesser)) {
      const bool meets_all = !lesser->per_row && !greater->varies;
      narrow(*unknown, {.high = meets_all ? range(greater).low : range(greater).high}, key);
    }
  }

  void set_bounds() {
    lowered_.bounds.assign(lowered_.size(), {});
    std::vector<std::string> known;
    known.reserve(unknowns_.size());
    for (const Unknown& unknown : unknowns_) {
      known.push_back(unknown.declaration.name);
    }
    for (const auto& [name, bounds] : model_.bounds) {
      if (name.ends_with(']')) {
        throw InputError(fmt::format("bounds names the single element {}", shortened(name)),
                         "bounds." + name,
                         "an indexed variable has one pair of bounds, under its name alone");
      }
      narrow(unknowns_[slot_of(name, known, "bounds." + name)], bounds, "bounds." + name);
    }
    for (const SamplingStatement& statement : statements_) {
      for (const auto& [lesser, greater] : statement.constraints()) {
        narrow_by(lesser, greater, statement.key);
      }
    }
  }

  void set_density() {
    const auto* text = std::get_if<std::string>(&model_.log_density);
    if (text == nullptr) {
      throw InputError(
          "a model with priors or a likelihood needs log_density as a formula, or none",
          "log_density", "write the priors and the likelihood into the function");
    }
    Expression total =
        text->empty() ? graph_.constant(0) : names_.expression(*text, {}, "log_density");
    Ranges ranges(lowered_.bounds);
    for (const SamplingStatement& statement : statements_) {
      total = total + statement.log_density(ranges);
    }
    lowered_.density = in_log_space(written_out(total, "define"), lowered_.bounds);
  }

  void set_default_start() {
    for (const SamplingStatement& statement : statements_) {
      const Unknown* unknown = whole_unknown(statement.x);
      const std::optional<Arguments<double>> values = statement.constant_arguments();
      const auto start =
          unknown != nullptr && values
              ? start_near(*statement.law, *values, lowered_.bounds[unknown->first_slot])
              : std::nullopt;
      for (std::size_t level = 0; start && level < unknown->declaration.size(); ++level) {
        lowered_.default_start[unknown->declaration.element(level)] = *start;
      }
    }
  }

  const Metropolis& model_;
  SamplerModel& lowered_;
  Graph graph_;
  ModelNames names_;
  std::vector<Unknown> unknowns_;
  std::vector<SamplingStatement> statements_;
};

}  // namespace

bool has_statements(const Metropolis& model) {
  return !model.priors.empty() || !model.define.empty() || !model.likelihood.empty();
}

void lower_statements(const Metropolis& model, SamplerModel& lowered) {
  for (const auto& [key, lines] : {std::pair{"priors", &model.priors},
                                   {"define", &model.define},
                                   {"likelihood", &model.likelihood}}) {
    if (lines->size() > max_variables) {
      throw InputError(
          fmt::format("{} has {} lines, and the limit is {}", key, lines->size(), max_variables),
          key, "write lines that differ only in a group as one, with an index");
    }
  }
  StatementLowering(model, lowered)();
}

}  // namespace tallywalk
