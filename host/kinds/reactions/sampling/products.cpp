#include "host/kinds/reactions/sampling/products.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/reactions/step/one_lane.hpp"

namespace tallywalk {
namespace {

using kernels::RateFactors;

struct Factors {
  double constant = 1;
  /// The species that enter as themselves, and those that enter as A - 1.
  std::vector<int> plain;
  std::vector<int> less_one;
};

std::optional<Factors> factors_of(Expression rate, int species) {
  const auto is_species = [&](Expression e) { return e->op == Op::variable && e->slot < species; };
  Factors factors;
  for (std::vector<Expression> open = {rate}; !open.empty();) {
    const Expression part = open.back();
    open.pop_back();
    if (part->is_constant()) {
      factors.constant *= part->value;
    } else if (is_species(part)) {
      factors.plain.push_back(part->slot);
    } else if (part->op == Op::subtract && is_species(part[0]) && part[1].is(1)) {
      factors.less_one.push_back(part[0]->slot);
    } else if (part->op == Op::multiply) {
      open.insert(open.end(), {part[1], part[0]});
    } else if (part->op == Op::divide && part[1]->is_constant()) {
      factors.constant /= part[1]->value;
      open.push_back(part[0]);
    } else if (part->op == Op::power && (part[1].is(1) || part[1].is(2))) {
      open.insert(open.end(), part[1].is(1) ? 1 : 2, part[0]);
    } else {
      return std::nullopt;
    }
    if (factors.plain.size() + factors.less_one.size() > 2) {
      return std::nullopt;
    }
  }
  return factors;
}

bool is_costly(Expression vertex) {
  constexpr Op costly[] = {Op::exp, Op::log,  Op::log1p, Op::expm1,    Op::lgamma, Op::sin,
                           Op::cos, Op::tanh, Op::erf,   Op::logistic, Op::logit,  Op::sum};
  return std::ranges::count(costly, vertex->op) > 0 ||
         (vertex->op == Op::power && !vertex[1].is(2));
}

}  // namespace

void tabulate_rates(std::span<const Expression> rates, kernels::CompiledNetwork& network) {
  std::vector<int> species;
  bool costly = false;
  for (const Expression rate : rates) {
    std::vector<Expression> parts = rate.graph->below({&rate, 1});
    costly |= std::ranges::any_of(parts, is_costly);
    std::erase_if(parts, [](Expression vertex) { return vertex->op != Op::variable; });
    if (parts.size() != 1 || parts[0]->slot >= network.shape.species) {
      return;
    }
    species.push_back(parts[0]->slot);
  }
  if (!costly) {
    return;
  }
  constexpr int block = kernels::block_points;
  const int size = rates.size() <= 32 ? 8192 : 1024;
  const kernels::Program& program = network.programs[static_cast<int>(kernels::Stage::rates)];
  network.rate_table.resize(rates.size() * size);
  kernels::Interpreter interpreter;
  std::array<double, block> populations = {};
  for (int first = 0; first < size; first += block) {
    std::iota(populations.begin(), populations.end(), first);
    // With a stride of 0, every species has these populations.
    interpreter.run(program, populations.data(), 0, block);
    for (std::size_t k = 0; k < rates.size(); ++k) {
      std::transform(interpreter.values(program.results[k]),
                     interpreter.values(program.results[k]) + block,
                     &network.rate_table[k * size + first], [&](kernels::Lane<double> rate) {
                       return kernels::one_lane::rate_in_units(network.settings, rate).value;
                     });
    }
  }
  network.rate_species = std::move(species);
  network.shape.tabled_populations = size;
}

std::optional<ProductRate> as_product_rate(const ModelReaction& reaction, Expression rate,
                                           int species, double scale) {
  const std::optional<Factors> factors = factors_of(rate, species);
  if (!factors) {
    return std::nullopt;
  }
  const auto& [constant, plain, less_one] = *factors;
  const double scaled = constant * scale;
  const bool is_pair = !less_one.empty();
  const auto is_implied = [&](const SpeciesAmount& need) {
    return std::ranges::count(factors->plain, need.species) > 0 && need.amount <= (is_pair ? 2 : 1);
  };
  const bool fits_a_float = scaled == 0 || (scaled > 1e-36 && scaled < 1e30);
  if (!fits_a_float || (is_pair && less_one != plain) ||
      !std::ranges::all_of(reaction.needs, is_implied)) {
    return std::nullopt;
  }
  const int second = is_pair ? RateFactors::one_fewer : RateFactors::absent;
  return ProductRate{
      static_cast<float>(scaled),
      {plain.empty() ? RateFactors::absent : plain[0], plain.size() == 2 ? plain[1] : second}};
}

}  // namespace tallywalk
