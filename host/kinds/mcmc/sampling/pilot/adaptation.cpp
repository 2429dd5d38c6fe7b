#include "host/kinds/mcmc/sampling/pilot/adaptation.hpp"

#include <algorithm>
#include <cmath>

#include "host/numerics/transform.hpp"

namespace tallywalk {

bool SpreadHistory::add(const Eigen::VectorXd& scales, const Eigen::MatrixXd& positions) {
  scales_.push_back(scales);
  // The squares of larger numbers would overflow.
  constexpr double largest = 1e140;
  for (int k = 0; k < scales.size() && overflowed_ < 0; ++k) {
    if (!(scales[k] < largest) || !(positions.col(k).array().abs() < largest).any()) {
      overflowed_ = k;
    }
  }
  return overflowed_ < 0;
}

void SpreadHistory::explain(Adaptation& adaptation) const {
  adaptation.has_overflowed = overflowed_ >= 0;
  adaptation.spreading_variable = overflowed_;
  Eigen::Index fastest = 0;
  const Eigen::VectorXd growth = scales_.back().cwiseQuotient(scales_[scales_.size() * 3 / 4]);
  if (overflowed_ < 0 && growth.maxCoeff(&fastest) > 1e4) {
    adaptation.spreading_variable = static_cast<int>(fastest);
  }
}

void ScaleSearch::update(double acceptance) {
  const int wanted = acceptance > 0.35 ? 1 : -1;
  const bool is_extreme = acceptance == 0 || acceptance > 0.9;
  turns += wanted == -direction ? 1 : 0;
  leap = wanted == direction && is_extreme ? std::min(2 * leap, 32.0) : std::max(leap / 2, 1.0);
  direction = wanted;
  scale = std::clamp(std::scalbn(scale, wanted * static_cast<int>(leap)), 1e-300, 1e300);
}

UpdateTuner::UpdateTuner(PilotChains& chains)
    : chains_(chains), searches_(chains.move<kernels::GibbsPlan>().update_scales.size()) {}

double UpdateTuner::farthest(int update) {
  const int variable = chains_.move<kernels::GibbsPlan>().lines[update].statement.variable;
  const double* ends = &chains_.plan().transform[2 * variable];
  const ConstrainingTransform transform({ends[0], ends[1]});
  const Eigen::VectorXd u =
      chains_.read(variable).unaryExpr([&](double x) { return transform.inverse(x); });
  return (u.array() - quantile_of(u, 0.5)).abs().maxCoeff();
}

void UpdateTuner::search() {
  constexpr int most_rounds = 500;
  kernels::GibbsPlan& sweep = chains_.move<kernels::GibbsPlan>();
  // The chains have arrived once they stay close together, and come no closer.
  std::vector<double> last_farthest(searches_.size());
  for (int round = 0, calm_rounds = 0; round < most_rounds && calm_rounds < 10; ++round) {
    bool has_arrived = true;
    for (int k = 0; k < std::ssize(searches_); ++k) {
      if (sweep.lines[k].statement.kind == kernels::UpdateKind::metropolis) {
        sweep.update_scales[k] = farthest(k);
        has_arrived &= sweep.update_scales[k] > last_farthest[k] / 2;
        last_farthest[k] = calm_rounds == 0 ? sweep.update_scales[k] : last_farthest[k];
        has_arrived &=
            searches_[k].is_settled() && sweep.update_scales[k] < 10 * searches_[k].scale;
      }
    }
    chains_.advance(1);
    for (int k = 0; k < std::ssize(searches_); ++k) {
      chains_.take(kernels::StateRows{chains_.variables()}.size() + k);
      sweep.update_scales[k] = searches_[k].scale;
    }
    chains_.advance(1);
    adapt(1);
    calm_rounds = has_arrived ? calm_rounds + 1 : 0;
  }
}

// An acceptance of 0.44 is best for a normal step in one variable.
void UpdateTuner::adapt(std::uint64_t steps) {
  kernels::GibbsPlan& sweep = chains_.move<kernels::GibbsPlan>();
  for (int k = 0; k < std::ssize(searches_); ++k) {
    if (sweep.lines[k].statement.kind != kernels::UpdateKind::metropolis) {
      continue;
    }
    const double acceptance =
        chains_.take(kernels::StateRows{chains_.variables()}.size() + k).mean() /
        static_cast<double>(steps);
    ScaleSearch& search = searches_[k];
    if (search.is_settled() && acceptance > 0.05 && acceptance < 0.9) {
      search.scale *= std::exp(acceptance - 0.44);
    } else {
      search.update(acceptance);
    }
    sweep.update_scales[k] = search.scale;
  }
}

}  // namespace tallywalk
