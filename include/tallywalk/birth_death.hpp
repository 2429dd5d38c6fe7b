// Birth-death processes: N(t) goes up by one at rate lambda_n, and down by one at rate mu_n.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "tallywalk/birth_death_result.hpp"
#include "tallywalk/inputs.hpp"
#include "tallywalk/options.hpp"
#include "tallywalk/uncertainty.hpp"

namespace tallywalk {

/// A formula in n and t, a list of rates for n = 0, 1, ..., or a function of n. A function is
/// tabulated on the host, so it must be pure and safe to call from several threads.
using Rate = std::variant<std::string, std::vector<double>, std::function<double(std::int64_t)>>;

/// Births at lambda*n + a, deaths at mu*n.
struct LinearRates {
  double lambda = 0;
  double mu = 0;
  double a = 0;
};

/// The rates of a process. Death at n = 0 is always 0.
struct BirthDeath {
  Rate birth = "0";
  Rate death = "0";
  Parameters parameters = {};
  std::shared_ptr<const DataTable> data = {};

  static BirthDeath linear(const LinearRates& rates);
  /// One of `built_in_models()`.
  static BirthDeath named(const std::string& name, Parameters parameters);
};

/// An entry of the catalogue.
struct BuiltInModel {
  std::string name;
  std::string birth;
  std::string death;
  std::vector<std::string> parameters;
  /// The start of a study file that gives none.
  std::int64_t initial;
  std::string description;
};

const std::vector<BuiltInModel>& built_in_models();

struct PoissonStart {
  double mean = 0;
};

struct WeightedStart {
  std::vector<std::int64_t> states;
  std::vector<double> weights;
};

/// The population at t = 0.
using Start = std::variant<std::int64_t, PoissonStart, WeightedStart>;

/// `events` draws every jump; `direct` draws each observation from its exact law.
enum class Method { automatic, events, direct };

/// What to observe of a process, and how often.
struct Ensemble {
  Start initial = 1;
  /// Increasing, and not negative.
  std::vector<double> times = {};
  std::uint64_t trajectories = 0;
  std::uint64_t seed = 0;
  Method method = Method::automatic;
  /// A trajectory that reaches this many events fails the run.
  std::uint64_t max_events = 100'000'000;
  /// One state, or a low and a high one, where trajectories stay once they arrive.
  std::vector<std::int64_t> stop_at = {};
  /// How many of the first trajectories to keep whole.
  std::uint64_t paths = 0;
  /// Whether the reference includes the long-run laws.
  bool stationary = false;
  std::vector<Transition> transitions = {};
  /// The time at which the process starts. Transitions and mean passage times count from it.
  double start = 0;
  /// The parameters that each trajectory draws for itself. Such a study needs rates that are
  /// formulas, and has no exact reference.
  Uncertainty uncertain = {};
  /// The formulas of the parameters that follow the uncertain ones, by name.
  std::map<std::string, std::string> dependent = {};
};

struct BirthDeathStudy {
  BirthDeath model;
  Ensemble ensemble;
};

/// Samples the trajectories.
BirthDeathSample simulate(const BirthDeath& model, const Ensemble& ensemble,
                          const Options& options = {});

/// Computes the exact reference. Throws `RunError` where that would cost too much.
BirthDeathExact solve(const BirthDeath& model, const Ensemble& ensemble);

/// Tests the laws and the means at all times.
Verdict compare(const BirthDeathSample& sample, const BirthDeathExact& exact);

}  // namespace tallywalk
