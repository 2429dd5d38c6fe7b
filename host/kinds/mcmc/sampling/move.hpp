// How the chains of a study move: what the kernels run, and how a pilot tunes it.
#pragma once

#include <memory>
#include <string>

#include "host/kinds/mcmc/sampling/pilot/pilot.hpp"

namespace tallywalk {

class Move {
 public:
  /// The model must outlive the move.
  explicit Move(const SamplerModel& model) : model_(model) {}
  virtual ~Move() = default;

  /// The name that results give as `run.method`.
  virtual std::string method() const = 0;
  /// Whether tallywalk chose or tuned the move. Chains then start at draws of the pilot.
  virtual bool is_own() const = 0;
  /// The plan, without its key, its lengths, its starts and what the pilot finds.
  virtual kernels::SamplerPlan lower() const = 0;
  /// Runs the pilot, and completes the plan.
  virtual PilotReport tune(const PilotRequest& request, kernels::SamplerPlan& plan) const = 0;

 protected:
  const SamplerModel& model() const { return model_; }

 private:
  const SamplerModel& model_;
};

/// The move that the model asks for, or the best that it allows.
std::unique_ptr<const Move> choose_move(const SamplerModel& model);

}  // namespace tallywalk
