// Reaction studies for the tests, written as study files.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tallywalk/study_file.hpp"

namespace tallywalk {

inline StudyFile network_file(const std::string& keys, std::uint64_t trajectories) {
  return StudyFile::parse(
      "kind = 'reactions'\nseed = 3\ntrajectories = " + std::to_string(trajectories) + "\n" + keys);
}

inline ReactionResult run_network(const std::string& keys, std::uint64_t trajectories,
                                  Backend backend = Backend::cpu) {
  return std::get<ReactionResult>(
      network_file(keys, trajectories).run({.backend = backend, .threads = 1}).result());
}

/// The text of everything that a run sampled, once its verdict has agreed.
inline std::string sampled_text(const std::string& keys, std::uint64_t trajectories,
                                const Options& options) {
  const Report report = network_file(keys, trajectories).run(options);
  EXPECT_EQ(report.outcome().verdict->status, Verdict::Status::agrees)
      << report.outcome().verdict->reason;
  const std::string json = report.json();
  const std::size_t first = json.find("\"empirical\"");
  return json.substr(first, json.find("\"exact\"", first) - first);
}

/// A ring of species, in which each converts into the next, alone or with a neighbour's help.
inline std::string ring_network(int species, int reactions) {
  std::string keys = "reactions = [";
  for (int k = 0; k < reactions; ++k) {
    const auto name = [&](int offset) { return "X" + std::to_string((k + offset) % species); };
    keys += "'" + name(0) + " -> " + name(1) + " @ " + name(0) +
            (k < species ? "" : "*0.1*" + name(k / species + 1)) + "', ";
  }
  keys += "]\n[initial]\n";
  for (int k = 0; k < species; ++k) {
    keys += "X" + std::to_string(k) + " = " + std::to_string(1 + k % 5) + "\n";
  }
  return keys;
}

/// Small studies that between them use every part of the step.
inline std::vector<std::string> varied_networks() {
  return {
      R"(model = 'sir'
             times = [0, 20, 300]
             parameters = { N = 30 })",
      R"x(reactions = ['-> A @ 20/(1 + (B/10)^2.5)', '-> B @ 20*exp(-A/8)', 'A -> @ A',
                           'pair: 2 B -> @ 0.1*B*(B - 1)']
              times = [1, 2]
              define = ['share = A/(A + B)', 'gap = A - B']
              given = 'pairs > 2'
              [outcomes]
              pairs = 'count(pair)'
              load = 'integral(A)'
              wait = 'first(A >= 12)'
              low = 'lowest(B - A)')x",
      R"x(reactions = ['-> geometric(b) P @ 3*(1 + sin(5*t))', 'binomial(P, 0.3) P -> Q @ P > 0',
                           'poisson(2) Q -> @ Q*(t > 1.5)']
              start = 1
              times = [2, 3]
              uncertain = ['b ~ gamma(4, 2)']
              triggers = ['P > 12: P = 3, b = b/2', 't >= 2: Q = 2*Q']
              stop_when = 'Q >= 7')x",
      R"(reactions = ['A -> B @ 1e-9*A', 'B -> @ B']
             initial = { A = 30_000_000_001 }
             times = [1])",
      "times = [0.1]\n" + ring_network(60, 200)};
}

}  // namespace tallywalk
