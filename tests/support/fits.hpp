#pragma once

#include <memory>
#include <vector>

#include "tallywalk/fit.hpp"

namespace tallywalk {

/// The data of one series.
inline std::shared_ptr<const DataTable> counts(std::vector<double> times,
                                               std::vector<double> values) {
  return std::make_shared<DataTable>(
      DataTable{{"time", "count"}, {std::move(times), std::move(values)}});
}

}  // namespace tallywalk
