#include "host/kinds/birth_death/reference/resolvent.hpp"

#include <cassert>

namespace tallywalk {

// The columns of I - tau Q add up to 1. Elimination tracks each column's sum instead of its
// diagonal, which is then that sum plus the entry below.
Resolvent::Resolvent(const RateTable& rates, double tau)
    : lower(rates.size()), inverse(rates.size()), upper(rates.size()) {
  assert(rates.birth.back() == 0 && rates.death.front() == 0);
  double sum = 1;
  for (std::int64_t j = 0; j < rates.size(); ++j) {
    const double births = tau * rates.birth[j];
    inverse[j] = 1 / (sum + births);
    if (j + 1 < rates.size()) {
      const double deaths = tau * rates.death[j + 1];
      lower[j + 1] = births * inverse[j];
      upper[j] = deaths * inverse[j];
      sum = 1 + deaths * (sum * inverse[j]);
    }
  }
}

void Resolvent::apply(std::span<double> p) const {
  double carried = 0;
  for (std::size_t j = 0; j < p.size(); ++j) {
    p[j] = carried = p[j] + lower[j] * carried;
  }
  for (std::size_t j = p.size(); j-- > 0;) {
    p[j] = carried = inverse[j] * p[j] + upper[j] * carried;
  }
}

}  // namespace tallywalk
