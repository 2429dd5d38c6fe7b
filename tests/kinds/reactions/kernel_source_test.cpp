// The CUDA source of a network, which needs no GPU.
#include "host/kinds/reactions/sampling/compile.hpp"
#include "kernels/lanes/formula_data.hpp"
#include "tests/kinds/reactions/support.hpp"

namespace tallywalk {
namespace {

kernels::PrintedNetwork printed_network(const ReactionNetwork& network,
                                        const ReactionEnsemble& ensemble) {
  return print_reaction_kernel(compile_network(ReactionModel(network, ensemble), {}, 1000));
}

TEST(ReactionKernelSource, OfMassActionHoldsNoNumber) {
  const auto text = [](double k, double jump) {
    ReactionNetwork network = network_of({"-> jump A @ k", "A + B -> @ k*A*B"});
    network.parameters = {{"k", k}, {"jump", jump}};
    network.initial = {{"B", "k"}};
    return printed_network(network, {.times = {jump, 100 * jump}}).text;
  };
  EXPECT_EQ(text(0, 1), text(1, 2));
  EXPECT_EQ(text(0, 1), text(70, 5));
}

TEST(ReactionKernelSource, OfFormulasIsTheSameForOtherNumbers) {
  const auto printed = [](double k) {
    ReactionNetwork network = network_of({"-> A @ k/7*(1 + sin(t))", "A -> @ A*A/(A + k/3)"});
    network.parameters = {{"k", k}};
    network.initial = {{"A", "k"}};
    network.triggers = {Trigger::parse("A > 10*k: A = 0")};
    return printed_network(network, {.times = {k}, .outcomes = {{"load", "integral(A/k)"}}});
  };
  EXPECT_EQ(printed(4).text, printed(11).text);
  EXPECT_NE(printed(4).numbers, printed(11).numbers);
}

TEST(ReactionKernelSource, KeepsConstantsPastItsArgumentsAmongTheTables) {
  ReactionNetwork network;
  for (int k = 0; k < 200; ++k) {
    network.reactions.push_back(Reaction::parse("-> A @ A/(A + " + std::to_string(k) + ".5)"));
  }
  const kernels::PrintedNetwork printed = printed_network(network, {.times = {1}});
  EXPECT_EQ(printed.numbers.size(), kernels::FormulaData::most_numbers);
  EXPECT_EQ(printed.numbers.size() + printed.tables.size(), 200);
}

}  // namespace
}  // namespace tallywalk
