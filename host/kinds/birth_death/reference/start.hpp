// The law at t = 0, in the forms that the references read.
#pragma once

#include <vector>

#include "host/kinds/birth_death/reference/linear_law.hpp"
#include "host/kinds/birth_death/reference/pieces.hpp"

namespace tallywalk {

struct StartTerm {
  Founders founders;
  double weight = 1;
};

/// Returns the start as a mixture, with positive weights that add up to 1.
std::vector<StartTerm> start_terms(const Start& start);

/// Returns the start state by state. A Poisson law loses under 1e-18.
Pieces start_pieces(const Start& start);

}  // namespace tallywalk
