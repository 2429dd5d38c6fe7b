#include "host/kinds/mcmc/sampling/move.hpp"

#include <algorithm>

#include "host/formula/compile.hpp"
#include "host/kinds/mcmc/sampling/make_plan.hpp"

namespace tallywalk {
namespace {

using kernels::SamplerPlan;

class HamiltonianMove final : public Move {
 public:
  using Move::Move;

  std::string method() const override { return "hamiltonian"; }
  bool is_own() const override { return true; }

  SamplerPlan lower() const override {
    SamplerPlan plan = unconstrained_plan(model());
    plan.move = lower_hamiltonian(model());
    return plan;
  }

  PilotReport tune(const PilotRequest& request, SamplerPlan& plan) const override {
    return pilot_hamiltonian(request, plan);
  }
};

class TunedWalk final : public Move {
 public:
  using Move::Move;

  std::string method() const override { return "random-walk"; }
  bool is_own() const override { return true; }
  SamplerPlan lower() const override { return unconstrained_plan(model()); }

  PilotReport tune(const PilotRequest& request, SamplerPlan& plan) const override {
    return pilot_random_walk(request, plan);
  }
};

/// A proposal that the caller gives. It is tallywalk's own where a fit gives it with particles.
class GivenProposal final : public Move {
 public:
  using Move::Move;

  std::string method() const override {
    return std::holds_alternative<StepScale>(model().proposal) ||
                   std::holds_alternative<StepCovariance>(model().proposal)
               ? "random-walk"
               : "metropolis-hastings";
  }
  bool is_own() const override { return static_cast<bool>(model().particles); }

  SamplerPlan lower() const override {
    SamplerPlan plan = constrained_plan(model());
    const RealProposal& proposal = model().proposal;
    if (const auto* step = std::get_if<StepScale>(&proposal)) {
      plan.move = lower_step({step->scale});
    } else if (const auto* joint = std::get_if<StepCovariance>(&proposal)) {
      plan.move = lower_step(*factored(joint->covariance));
    } else if (const auto* function = std::get_if<ProposalFunction>(&proposal)) {
      plan.move = *function;
    } else {
      plan.move = kernels::StatedProposalPlan{lower_lines(model())};
    }
    return plan;
  }

  PilotReport tune(const PilotRequest& request, SamplerPlan& plan) const override {
    return is_own() ? pilot_from_particles(request, plan) : pilot_given_move(request, plan);
  }
};

class GibbsSweep final : public Move {
 public:
  using Move::Move;

  std::string method() const override { return "systematic-scan"; }
  bool is_own() const override {
    return std::ranges::count(model().statements, kernels::UpdateKind::metropolis, &Update::kind) >
           0;
  }

  SamplerPlan lower() const override {
    SamplerPlan plan = constrained_plan(model());
    kernels::GibbsPlan sweep{lower_lines(model())};
    if (is_own()) {
      sweep.update_scales.assign(sweep.lines.size(), 1);
      plan.transform = ends_table(model().bounds);
    }
    plan.move = std::move(sweep);
    return plan;
  }

  PilotReport tune(const PilotRequest& request, SamplerPlan& plan) const override {
    return is_own() ? pilot_metropolis_updates(request, plan) : pilot_given_move(request, plan);
  }
};

}  // namespace

std::unique_ptr<const Move> choose_move(const SamplerModel& model) {
  if (!model.has_density()) {
    return std::make_unique<GibbsSweep>(model);
  }
  const bool is_automatic = std::holds_alternative<AutomaticMove>(model.proposal);
  const bool has_slope =
      model.density ? has_gradient(*model.density) : static_cast<bool>(model.gradient_function);
  if (std::holds_alternative<Hamiltonian>(model.proposal) || (is_automatic && has_slope)) {
    return std::make_unique<HamiltonianMove>(model);
  }
  if (is_automatic || std::holds_alternative<TunedStep>(model.proposal)) {
    return std::make_unique<TunedWalk>(model);
  }
  return std::make_unique<GivenProposal>(model);
}

}  // namespace tallywalk
