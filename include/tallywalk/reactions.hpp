// Reaction networks: several populations, which change together when a reaction fires.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tallywalk/inputs.hpp"
#include "tallywalk/options.hpp"
#include "tallywalk/reactions_result.hpp"
#include "tallywalk/uncertainty.hpp"

namespace tallywalk {

/// One species on one side of a reaction.
struct ReactionTerm {
  std::string species;
  /// A whole number, a formula, or a distribution such as "geometric(5)" that is drawn each time.
  std::string coefficient = "1";
};

struct Reaction {
  /// The name by which `count(...)` and messages refer to the reaction. It may be empty.
  std::string name = {};
  /// The reaction does not fire while one of these is lacking.
  std::vector<ReactionTerm> reactants = {};
  std::vector<ReactionTerm> products = {};
  /// The whole propensity, as a formula in the species, the parameters and the time.
  std::string rate = {};
  /// A rate that names no species although there are reactants is refused, since it may have been
  /// meant as a constant of mass action. This says that it is the whole propensity all the same.
  bool rate_is_total = false;

  /// Reads a line such as "infection: S + I -> 2 I @ beta*S*I/N".
  static Reaction parse(std::string_view line);
  /// The line that `parse` reads.
  std::string text() const;
};

struct NamedFormula {
  std::string name;
  std::string formula;

  /// Reads a line such as "total = S + I + R".
  static NamedFormula parse(std::string_view line);
};

/// Assignments to species or parameters, which are made each time that a condition turns true.
struct Trigger {
  std::string condition;
  /// All right sides are evaluated before any assignment is made.
  std::vector<NamedFormula> assignments = {};
  /// Whether a condition that already holds at the start counts as turning true there.
  bool fires_at_start = true;

  /// Reads a line such as "P2 > 30: P = 100, P2 = 0".
  static Trigger parse(std::string_view line);
};

struct ReactionNetwork {
  std::vector<Reaction> reactions = {};
  /// The first populations, as numbers or formulas. Other species start at 0.
  std::map<std::string, std::variant<std::int64_t, std::string>> initial = {};
  Parameters parameters = {};
  /// Quantities that formulas may use, and that are reported after the species.
  std::vector<NamedFormula> define = {};
  std::vector<Trigger> triggers = {};
  /// A trajectory stays where this condition first holds. It may be empty.
  std::string stop_when = {};
  Uncertainty uncertain = {};

  /// Species that come first in results, whether or not a reaction names them.
  std::vector<std::string> species = {};
  /// Parameters that follow a formula at all times, and those that take a formula's value at the
  /// start. An entry of `parameters` overrides either.
  std::vector<NamedFormula> parameter_formulas = {};
  std::vector<NamedFormula> start_formulas = {};
  /// The name of the time in formulas.
  std::string time_name = "t";
  std::shared_ptr<const DataTable> data = {};
  /// Remarks on how the network was read, which results repeat.
  std::vector<std::string> notes = {};

  /// One of `built_in_networks()`, with `parameters` in place of its own values.
  static ReactionNetwork named(const std::string& name, const Parameters& parameters = {});
  /// Reads a file of SBML level 2 or 3. Throws an `InputError` that names whatever in it cannot be
  /// simulated exactly, or says that this build has no libSBML.
  static ReactionNetwork read_sbml(const std::filesystem::path& path);
};

struct BuiltInNetwork {
  std::string name;
  std::string description;
  ReactionNetwork network;
};

const std::vector<BuiltInNetwork>& built_in_networks();

/// What to observe of a network, and how often.
struct ReactionEnsemble {
  /// These increase, and none is before `start`.
  std::vector<double> times = {};
  std::uint64_t trajectories = 0;
  std::uint64_t seed = 0;
  /// One number for each trajectory, such as {"peak", "highest(I)"}.
  std::vector<NamedFormula> outcomes = {};
  /// The outcomes are summarised over the trajectories that meet this condition on them.
  std::string given = {};
  double start = 0;
  /// A trajectory that reaches this many events fails the run.
  std::uint64_t max_events = 100'000'000;
  /// The number of first trajectories to keep whole.
  std::uint64_t paths = 0;
};

struct ReactionStudy {
  ReactionNetwork network;
  ReactionEnsemble ensemble;
};

/// Samples the trajectories. `run` also checks them.
ReactionSample simulate(const ReactionNetwork& network, const ReactionEnsemble& ensemble,
                        const Options& options = {});

/// Computes the exact reference. Throws a `RunError` where there is none, or it costs too much.
ReactionExact solve(const ReactionNetwork& network, const ReactionEnsemble& ensemble);

/// Tests the laws and the means of all species at all times.
Verdict compare(const ReactionSample& sample, const ReactionExact& exact);

}  // namespace tallywalk
