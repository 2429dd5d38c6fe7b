// Reaction networks: the standard workloads, and awkward shapes.
#include <fmt/format.h>

#include "bench/support.hpp"

namespace tallywalk {
namespace {

ReactionNetwork from_lines(std::initializer_list<const char*> lines,
                           decltype(ReactionNetwork::initial) initial) {
  ReactionNetwork network{.initial = std::move(initial)};
  for (const char* line : lines) {
    network.reactions.push_back(Reaction::parse(line));
  }
  return network;
}

/// Each species converts into the next, alone or with the help of another.
ReactionNetwork ring(int species, int reactions) {
  ReactionNetwork network;
  for (int k = 0; k < reactions; ++k) {
    const std::string helper =
        k < species ? "" : fmt::format("*0.01*X{}", (k + k / species + 1) % species);
    network.reactions.push_back(Reaction::parse(
        fmt::format("X{0} -> X{1} @ X{0}{2}", k % species, (k + 1) % species, helper)));
    network.initial[fmt::format("X{}", k % species)] = 20;
  }
  return network;
}

void add_network(const std::string& name, const ReactionNetwork& network, double horizon,
                 std::uint64_t trajectories, int intervals = 10,
                 const std::vector<NamedFormula>& outcomes = {}) {
  std::vector<double> times;
  for (int k = 0; k <= intervals; ++k) {
    times.push_back(horizon * k / intervals);
  }
  add_sampler("reactions/" + name, [=](std::uint64_t scale) {
    return ReactionStudy{network, {times, trajectories * scale, 0, outcomes}};
  });
}

const bool registered = [] {
  const ReactionNetwork sir = ReactionNetwork::named("sir", {{"beta", 0.1}, {"gamma", 0.01}});
  add_network("sir", sir, 250, 60'000);
  add_network("sir_thousand_times", sir, 250, 20'000, 1000);
  add_network("sir_outcomes", sir, 250, 20'000, 10,
              {{"peak", "highest(I)"}, {"over", "first(I == 0)"}, {"load", "integral(I)"}});
  add_network("gene",
              from_lines({"Off -> On @ 0.5*Off", "On -> Off @ On", "-> M @ 20*On", "M -> @ M",
                          "-> P @ 4*M", "P -> @ 0.1*P"},
                         {{"Off", 1}}),
              50, 30'000);
  add_network(
      "vilar",
      from_lines({"Da + A -> Ea @ Da*A", "Dr + A -> Er @ Dr*A", "Ea -> Da + A @ 50*Ea",
                  "Er -> Dr + A @ 100*Er", "-> Ma @ 50*Da", "-> Mr @ 0.01*Dr", "-> Ma @ 500*Ea",
                  "-> Mr @ 50*Er", "-> A @ 50*Ma", "-> R @ 5*Mr", "A + R -> C @ 2*A*R",
                  "C -> R @ C", "Ma -> @ 10*Ma", "Mr -> @ 0.5*Mr", "A -> @ A", "R -> @ 0.2*R"},
                 {{"Da", 1}, {"Dr", 1}}),
      20, 1024);
  add_network(
      "hill",
      from_lines(
          {"-> A @ 50/(1 + (B/20)^2.5)", "-> B @ 50/(1 + (A/20)^2.5)", "A -> @ A", "B -> @ B"}, {}),
      20, 10'000);
  add_network("bursts", from_lines({"-> geometric(10) P @ 5", "P -> @ P"}, {}), 20, 10'000);
  add_network("seasons",
              from_lines({"-> A @ 50*(1 + 0.8*sin(2*pi*t))", "A -> B @ A", "B -> @ B"}, {}), 10,
              10'000);
  add_network("60_reactions", ring(20, 60), 5, 5000);
  add_network("1000_reactions", ring(200, 1000), 0.5, 1024);
  return true;
}();

}  // namespace
}  // namespace tallywalk
