// Recognises logistic functions and complements of probabilities, however they are written.
#pragma once

#include "host/formula/graph.hpp"

namespace tallywalk {

/// An equal expression whose last operation loses no digits near 0 or 1, or else the same one. For
/// example, 1 - logistic(u) becomes logistic(-u), 1/(1 + exp(-u)) becomes logistic(u), and
/// (1 + exp(u)) - 1 becomes exp(u). The arguments must have been treated in the same way.
Expression with_exact_complement(Expression expression);

}  // namespace tallywalk
