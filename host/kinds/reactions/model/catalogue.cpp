// The built-in reaction networks.
#include <fmt/format.h>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/reactions.hpp"

namespace tallywalk {
namespace {

std::vector<Reaction> parse_all(std::initializer_list<const char*> lines) {
  std::vector<Reaction> reactions;
  for (const char* line : lines) {
    reactions.push_back(Reaction::parse(line));
  }
  return reactions;
}

}  // namespace

const std::vector<BuiltInNetwork>& built_in_networks() {
  static const std::vector<BuiltInNetwork> networks = {
      {"sir",
       "an outbreak among N people, who recover with immunity",
       {parse_all({"infection: S + I -> 2 I @ beta*S*I/N", "recovery: I -> R @ gamma*I"}),
        {{"S", "N - I - R"}, {"I", 1}},
        {{"beta", 0.3}, {"gamma", 0.1}, {"N", 1000}}}},
      {"seir",
       "the same, with a latent stage that ends at rate sigma",
       {parse_all({"infection: S + I -> E + I @ beta*S*I/N", "onset: E -> I @ sigma*E",
                   "recovery: I -> R @ gamma*I"}),
        {{"S", "N - E - I - R"}, {"I", 1}},
        {{"beta", 0.3}, {"sigma", 0.2}, {"gamma", 0.1}, {"N", 1000}},
        {},
        {},
        {},
        {},
        {"S", "E", "I", "R"}}},
      {"lotka-volterra",
       "prey that multiply, and predators that multiply by eating them",
       {parse_all({"birth: prey -> 2 prey @ alpha*prey",
                   "predation: prey + predator -> 2 predator @ beta*prey*predator",
                   "death: predator -> @ gamma*predator"}),
        {{"prey", 50}, {"predator", 100}},
        {{"alpha", 1}, {"beta", 0.005}, {"gamma", 0.6}}}},
      {"telegraph",
       "a gene that switches on and off, and makes mRNA while it is on",
       {parse_all({"activation: Off -> On @ k_on*Off", "inactivation: On -> Off @ k_off*On",
                   "transcription: On -> On + M @ rho*On", "decay: M -> @ delta*M"}),
        {{"Off", "1 - On"}},
        {{"k_on", 0.5}, {"k_off", 1}, {"rho", 20}, {"delta", 1}}}},
  };
  return networks;
}

ReactionNetwork ReactionNetwork::named(const std::string& name, const Parameters& parameters) {
  std::vector<std::string> known;
  for (const BuiltInNetwork& entry : built_in_networks()) {
    if (entry.name == name) {
      ReactionNetwork network = entry.network;
      for (const auto& [parameter, value] : parameters) {
        network.parameters[parameter] = value;
      }
      return network;
    }
    known.push_back(entry.name);
  }
  throw InputError(fmt::format("there is no network called {}", shortened(name)), "model",
                   suggest(name, known));
}

}  // namespace tallywalk
