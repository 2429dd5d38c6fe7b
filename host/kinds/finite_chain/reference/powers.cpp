#include "host/kinds/finite_chain/reference/powers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/numerics/budget.hpp"

namespace tallywalk {
namespace {

constexpr double mixed = 0.25 + 1e-12;
constexpr double max_mixing_flops = 2e10;

bool is_possible_start(const ChainModel& model, std::size_t i) {
  return !model.is_metropolis() || !std::isinf(model.log_target[i]);
}

bool has_mixed(const ChainModel& model, const DenseMatrix& power, std::span<const double> law) {
  return std::ranges::all_of(std::views::iota(0UL, law.size()), [&](std::size_t i) {
    return !is_possible_start(model, i) || total_variation({power[i], law.size()}, law) <= mixed;
  });
}

bool mixes_in_one_step(const ChainModel& model, const SparseRows& matrix,
                       std::span<const double> law) {
  return std::ranges::all_of(std::views::iota(0UL, law.size()), [&](std::size_t i) {
    double distance = 0;
    for (const std::uint32_t k : matrix.row(i)) {
      distance += std::max(matrix.value[k] - law[matrix.column[k]], 0.0);
    }
    return !is_possible_start(model, i) || distance <= mixed;
  });
}

}  // namespace

DenseMatrix stochastic_product(const DenseMatrix& a, const DenseMatrix& b) {
  const std::size_t size = a.rows();
  check_cancellation();
  DenseMatrix product(size, size);
  add_product(product.write(0, 0), a.read(0, 0), b.read(0, 0), {size, size, size});
  for (std::size_t i = 0; i < size; ++i) {
    const std::span row(product[i], size);
    const double scale = 1 / std::reduce(row.begin(), row.end());
    // The next product of two smaller entries would be subnormal, which is slow.
    for (double& entry : row) {
      entry = entry < 1e-150 ? 0 : entry * scale;
    }
  }
  return product;
}

double total_variation(std::span<const double> p, std::span<const double> q) {
  return std::min(1.0,
                  std::transform_reduce(p.begin(), p.end(), q.begin(), 0.0, std::plus(),
                                        [](double a, double b) { return std::max(a - b, 0.0); }));
}

std::uint64_t mixing_time(const Transitions& chain, std::span<const double> stationary,
                          double at_least) {
  const ChainModel& model = chain.model();
  const auto starts = std::views::iota(0U, chain.size());
  if (std::ranges::all_of(starts, [&](std::uint32_t i) {
        return !is_possible_start(model, i) || 1 - stationary[i] <= mixed;
      })) {
    return 0;
  }
  if (chain.matrix() != nullptr && mixes_in_one_step(model, *chain.matrix(), stationary)) {
    return 1;
  }
  Budget budget(max_mixing_flops, RunError("it needs too many products of large matrices"));
  const double flops = product_flops(chain.size());
  budget.require(chain.matrix() != nullptr ? 2 * std::log2(std::max(at_least, 2.0)) * flops
                                           : INFINITY);
  // Squares until it has mixed, then finds the last unmixed time bit by bit.
  std::vector<DenseMatrix> powers = {DenseMatrix(*chain.matrix())};
  do {
    if (powers.size() > 62) {
      throw RunError("it is over 2^62 steps");
    }
    budget.spend(2 * flops);
    powers.push_back(stochastic_product(powers.back(), powers.back()));
  } while (!has_mixed(model, powers.back(), stationary));
  std::size_t bit = powers.size() - 2;
  DenseMatrix unmixed = powers[bit];
  std::uint64_t time = std::uint64_t{1} << bit;
  while (bit-- > 0) {
    if (DenseMatrix later = stochastic_product(unmixed, powers[bit]);
        !has_mixed(model, later, stationary)) {
      unmixed = std::move(later);
      time += std::uint64_t{1} << bit;
    }
  }
  return time + 1;
}

}  // namespace tallywalk
