// Tests of independent draws against an exact law. Each p-value holds far into the tail.
#pragma once

#include <cstdint>
#include <span>

namespace tallywalk {

/// The p-value of `counts`, cell by cell, under the probabilities `p`, whose total error is at most
/// `error_bound`. Cells are pooled from `p` and the number of draws alone.
double law_p_value(std::span<const std::uint64_t> counts, std::span<const double> p,
                   double error_bound);

}  // namespace tallywalk
