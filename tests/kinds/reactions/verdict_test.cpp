// Each check must catch a planted fault, and raise a false alarm at most once in 1,000 runs.
#include "host/kinds/reactions/verdict.hpp"
#include "host/kinds/reactions/reference/exact.hpp"
#include "host/kinds/reactions/reference/path_check.hpp"
#include "tests/kinds/reactions/support.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;

/// A run of a network, whose tally a test may alter.
struct NetworkRun {
  NetworkRun(const ReactionNetwork& network, const ReactionEnsemble& ensemble)
      : model(network, ensemble), sampler(model, {ensemble.seed}, ensemble.max_events) {
    const auto worker = sampler.make_worker({});
    worker->run({0, ensemble.trajectories});
    tally = worker->take();
  }

  ReactionCounts& counts() const { return static_cast<ReactionTally&>(*tally).counts; }
  Verdict replayed_against(const ReactionModel& claimed, double events = 1e6) const {
    return check_by_replay(claimed, sampler, static_cast<const ReactionTally&>(*tally),
                           counts().sample(model), events)
        .verdict;
  }

  ReactionModel model;
  ReactionSampler sampler;
  std::unique_ptr<Tally> tally;
};

void expect_caught(const Verdict& verdict, const std::string& reason) {
  EXPECT_EQ(verdict.status, Verdict::Status::disagrees);
  EXPECT_THAT(verdict.reason, HasSubstr(reason));
}

/// Samples the network with its parameter `fault` at `size`, and checks it against the true one.
void expect_paths_catch(ReactionNetwork network, const ReactionEnsemble& ensemble,
                        const std::string& reason, double size = 1.01) {
  network.parameters["fault"] = 1;
  const NetworkRun right(network, ensemble);
  EXPECT_EQ(right.replayed_against(right.model).status, Verdict::Status::agrees);
  network.parameters["fault"] = size;
  expect_caught(NetworkRun(network, ensemble).replayed_against(right.model), reason);
}

TEST(ReactionVerdict, TheForwardEquationCatchesOnePercentInARate) {
  const ReactionEnsemble ensemble = {{10, 40}, 300'000};
  const auto outbreak = [](double beta) {
    return ReactionNetwork::named("sir", {{"N", 20}, {"beta", beta}});
  };
  const ReactionExact exact = solve(outbreak(0.3), ensemble);
  ASSERT_EQ(exact.method, "forward-equation");
  EXPECT_EQ(compare(simulate(outbreak(0.3), ensemble), exact).status, Verdict::Status::agrees);
  expect_caught(compare(simulate(outbreak(0.303), ensemble), exact), "at t = ");
}

TEST(ReactionVerdict, TheMomentsCatchOnePercentInARate) {
  const ReactionEnsemble ensemble = {{1}, 2000};
  const auto chain = [](const std::string& rate) {
    ReactionNetwork network = network_of({"A -> B @ 1e-6*A", "B -> @ " + rate});
    network.initial = {{"A", 1'000'000'000}};
    return network;
  };
  const ReactionExact exact = *solve_moments(ReactionModel(chain("B"), ensemble), 1e9);
  EXPECT_EQ(compare(simulate(chain("B"), ensemble), exact).status, Verdict::Status::agrees);
  expect_caught(compare(simulate(chain("1.01*B"), ensemble), exact), "B at t = 1");
}

TEST(ReactionVerdict, ThePathsCatchOnePercentInARate) {
  expect_paths_catch(network_of({"-> A @ 40", "-> B @ 40", "meet: A + B -> @ fault*A*B"}),
                     {{5}, 2000}, "the reaction meet");
}

TEST(ReactionVerdict, ThePathsCatchOnePercentInARateInTime) {
  expect_paths_catch(network_of({"rise: -> A @ fault*200*(1 + sin(t))/(1 + A/500)"}), {{3}, 700},
                     "");
}

TEST(ReactionVerdict, ThePathsCatchAFaultInWhatIsDrawn) {
  expect_paths_catch(network_of({"-> poisson(9*fault) A @ 100"}), {{1}, 2000},
                     "the coefficient of A");
  ReactionNetwork network = network_of({"-> A @ k/100"});
  network.uncertain.statements = {"k ~ gamma(30*fault, 1)"};
  expect_paths_catch(network, {{1}, 30'000}, "the draws of k");
}

TEST(ReactionVerdict, ThePathsCatchAWrongJumpTriggerOrOutcome) {
  expect_paths_catch(network_of({"-> fault A @ 5"}), {{1}, 50}, "A is reported as", 2);
  ReactionNetwork network = network_of({"-> A @ 5"});
  expect_paths_catch(network, {{1}, 50, 0, {{"area", "integral(fault*A)"}}}, "area is reported");
  network.triggers = {Trigger::parse("A == 3: A = 10*fault")};
  expect_paths_catch(network, {{1}, 50}, "A is reported as", 1.1);
}

TEST(ReactionVerdict, ThePathsMustBeThoseOfTheRun) {
  const NetworkRun run(network_of({"-> A @ 5"}), {{1}, 5000});
  ++run.counts().checksums[3];
  expect_caught(run.replayed_against(run.model), "came out differently");
  --run.counts().checksums[3];
  EXPECT_EQ(run.replayed_against(run.model, 5000).status, Verdict::Status::agrees);
  const NetworkRun other(network_of({"-> A @ 6"}), {{1}, 5000});
  run.counts().cells = other.counts().cells;
  expect_caught(run.replayed_against(run.model, 5000), "the means of the replayed");
}

TEST(ReactionVerdict, EvenWaitsFailAlthoughTheirNumberIsRight) {
  const ReactionModel model(network_of({"-> A @ 1000"}), {.times = {1}});
  std::vector<PathEvent> events;
  events.reserve(1000);
  for (int k = 0; k < 1000; ++k) {
    events.push_back({(k + 0.5) / 1000, 0.001, 0});
  }
  const std::vector<double> values = {1000};
  PathCheck check(model);
  check.add({0, {}, 0, events, {}, values, true});
  EXPECT_EQ(check.contradiction(), "");
  expect_caught(check.evidence().verdict(), "the waits");
}

TEST(ReactionVerdict, WaitsTooShortForTheClockRaiseNoAlarm) {
  const auto result = run_network(
      "reactions = ['-> A @ 50', 'A -> B @ 1e17*A', 'A -> C @ 3e17*A']\ntimes = [1]", 2000);
  EXPECT_EQ(result.verdict->status, Verdict::Status::agrees) << result.verdict->reason;
  expect_mean(at_end(*result.empirical, "B"), 12.5);
}

// With valid p-values, 3,000 runs have on average at most 3 alarms and 300 values under 0.1. The
// bounds below would be passed by chance less than once in 1,000 times.
TEST(ReactionVerdict, FalseAlarmsAreRare) {
  const ReactionNetwork network = ReactionNetwork::named("sir", {{"N", 12}});
  const ReactionExact exact = solve(network, {.times = {5, 30}});
  std::array<int, 2> alarms = {};
  std::array<int, 2> low = {};
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    const NetworkRun run(network, {{5, 30}, 1 + seed % 7 * seed % 300, seed});
    const std::array verdicts = {compare(run.counts().sample(run.model), exact),
                                 run.replayed_against(run.model)};
    for (std::size_t k = 0; k < verdicts.size(); ++k) {
      alarms[k] += verdicts[k].status == Verdict::Status::agrees ? 0 : 1;
      low[k] += *verdicts[k].p_value <= 0.1 ? 1 : 0;
    }
  }
  RecordProperty("alarms_and_low_p_values", testing::PrintToString(std::pair(alarms, low)));
  EXPECT_THAT(alarms, testing::Each(testing::Le(10)));
  EXPECT_THAT(low, testing::Each(testing::Le(355)));
}

TEST(ReactionVerdict, NamesItsMethod) {
  const std::string keys = "model = 'sir'\ntimes = [30]\n";
  EXPECT_EQ(run_network(keys + "parameters.N = 10", 2000).verdict->method, "reference");
  const ReactionResult large = run_network(keys + "parameters.N = 1e6", 2000);
  EXPECT_EQ(large.verdict->method, "paths");
  EXPECT_GT(large.checked_events, 30'000U);
  EXPECT_EQ(run_network(keys + "reference = false", 10).verdict->status,
            Verdict::Status::unchecked);
}

}  // namespace
}  // namespace tallywalk
