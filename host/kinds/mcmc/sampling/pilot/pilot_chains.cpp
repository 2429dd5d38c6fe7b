#include "host/kinds/mcmc/sampling/pilot/pilot_chains.hpp"

#include <algorithm>
#include <cassert>

#include "host/base/cancellation.hpp"
#include "kernels/mcmc/step/one_lane.hpp"

namespace tallywalk {

using Eigen::MatrixXd;
using Eigen::VectorXd;

kernels::StreamKey pilot_key(kernels::StreamKey key) {
  return kernels::one_lane::derived_key(key.value, kernels::Purpose::pilot, 0);
}

PilotChains::PilotChains(kernels::SamplerPlan plan, int count, SharedWork& workers)
    : plan_(std::move(plan)), count_(count), workers_(workers) {
  plan_.key = pilot_key(plan_.key);
  plan_.warmup = ~std::uint64_t{0};
  plan_.steps = 0;
  plan_.rejects_undefined = true;
  // A chain's steps do not depend on its block. Narrow blocks are for sharing among threads, which
  // pays only where a step costs more than waking one.
  const bool is_shared = plan_.cost() > 20'000 && workers.has_helpers();
  block_size_ = is_shared ? kernels::block_step
                          : static_cast<int>(kernels::CpuMcmcLauncher(plan_).capacity());
  for (int first = 0; first < count_; first += block_size_) {
    launchers_.emplace_back(plan_).open(first, std::min(block_size_, count_ - first));
  }
}

void PilotChains::advance(std::uint64_t steps) {
  const std::uint64_t longest = plan_.steps_between_checks(count_);
  for (const std::uint64_t end = step_ + steps; step_ < end && !has_stopped_;) {
    const auto segment = static_cast<std::uint32_t>(std::min(end - step_, longest));
    const auto run_block = [&](std::size_t block) {
      launchers_[block].retune();
      if (launchers_[block].advance(step_, segment)) {
        has_stopped_ = true;
      }
    };
    workers_.for_each(launchers_.size(), run_block);
    step_ += segment;
    check_cancellation();
  }
}

double& PilotChains::cell(int row, int chain) {
  return launchers_[chain / block_size_].state(row)[chain % block_size_];
}

MatrixXd PilotChains::read(int first, int count) {
  MatrixXd values(count_, count);
  double* next = values.data();
  for (int row = first; row < first + count; ++row) {
    for (kernels::CpuMcmcLauncher& launcher : launchers_) {
      next = std::ranges::copy(launcher.state(row), next).out;
    }
  }
  return values;
}

void PilotChains::write(int row, const VectorXd& values) {
  for (int chain = 0; chain < count_; ++chain) {
    cell(row, chain) = values[chain];
  }
}

VectorXd PilotChains::take(int row) {
  VectorXd values = read(row);
  write(row, VectorXd::Zero(count_));
  return values;
}

void PilotChains::replace_others(const std::vector<int>& survivors) {
  assert(!survivors.empty() && std::ranges::is_sorted(survivors));
  const int rows = plan_.state_rows();
  for (int chain = 0, copies = 0; chain < count_; ++chain) {
    if (!std::ranges::binary_search(survivors, chain)) {
      const int original = survivors[copies++ % survivors.size()];
      for (int row = 0; row < rows; ++row) {
        cell(row, chain) = cell(row, original);
      }
    }
  }
}

// At equilibrium the log density of a normal target has a spread of sqrt(d/2), and that of a
// hierarchical model one that grows as d.
std::vector<int> PilotChains::leaders() {
  const VectorXd values =
      log_densities().unaryExpr([](double value) { return std::isnan(value) ? -INFINITY : value; });
  const double floor = quantile_of(values, 0.9) - 20 - 5.0 * variables();
  std::vector<int> found;
  for (int chain = 0; chain < count_; ++chain) {
    if (values[chain] >= floor) {
      found.push_back(chain);
    }
  }
  return found;
}

VectorXd PilotChains::spreads() {
  VectorXd ranges(variables());
  for (int k = 0; k < variables(); ++k) {
    ranges[k] = quantile_of(read(k), 0.75) - quantile_of(read(k), 0.25);
  }
  return ranges;
}

std::vector<double> PilotChains::as_starts() {
  std::vector<double> table;
  for (std::uint32_t group = 0; group < kernels::chain_groups; ++group) {
    for (int row = 0; row <= variables(); ++row) {
      table.push_back(cell(row, static_cast<int>(group) % count_));
    }
  }
  return table;
}

double quantile_of(VectorXd values, double level) {
  const auto place = values.begin() + static_cast<Eigen::Index>(level * values.size());
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

MatrixXd within_chains(MatrixXd draws, Eigen::Index chains) {
  for (Eigen::Index k = 0; k < draws.cols(); ++k) {
    Eigen::Map<MatrixXd> column(draws.col(k).data(), chains, draws.rows() / chains);
    // Taking out the first draw leaves exact zeros for a chain that never moved.
    column.colwise() -= column.col(0).eval();
    column.colwise() -= column.rowwise().mean().eval();
  }
  return draws;
}

}  // namespace tallywalk
