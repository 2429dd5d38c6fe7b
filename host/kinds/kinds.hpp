// The kinds of study. Each has a reader, and its result has `add_fields`, `summarize` and
// `add_tables`.
#pragma once

#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/finite_chain/io.hpp"
#include "host/kinds/fit/io.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {

struct Kind {
  const char* name;
  Study (*read)(StudyReader& reader);
};

inline constexpr Kind kinds[] = {
    {"birth-death", read_birth_death},
    {"markov-chain", read_markov_chain},
    {"discrete-metropolis", read_discrete_metropolis},
    {"metropolis", read_metropolis},
    {"gibbs", read_gibbs},
    {"fit", read_fit},
};

}  // namespace tallywalk
