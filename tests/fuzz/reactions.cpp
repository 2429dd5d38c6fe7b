#include "host/kinds/reactions/model/model.hpp"
#include "host/kinds/reactions/sampling/compile.hpp"
#include "tests/fuzz/target.hpp"

/// Each line is a reaction, a trigger, a draw, a definition or an outcome. A network that is
/// accepted must compile, and a reaction must read back from its own text.
void tallywalk::fuzz(std::string_view bytes) {
  ReactionNetwork network{.initial = {{"A", 3}}, .parameters = {{"k", 2.5}}};
  ReactionEnsemble ensemble{.times = {0.5, 1}};
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
    const auto has = [&](char sign) { return line.find(sign) != std::string_view::npos; };
    if (has('@')) {
      const Reaction& reaction = network.reactions.emplace_back(Reaction::parse(line));
      if (Reaction::parse(reaction.text()).rate != reaction.rate) {
        __builtin_trap();
      }
    } else if (has(':')) {
      network.triggers.push_back(Trigger::parse(line));
    } else if (has('~')) {
      network.uncertain.statements.emplace_back(line);
    } else {
      (line.starts_with('o') ? ensemble.outcomes : network.define)
          .push_back(NamedFormula::parse(line));
    }
  }
  compile_network(ReactionModel(network, ensemble), {}, 1000);
}
