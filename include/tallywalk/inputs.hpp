// What the formulas of any study can refer to.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace tallywalk {

/// Named numbers.
using Parameters = std::map<std::string, double>;

/// Named columns of equal length, over whose rows `sum(...)` adds.
struct DataTable {
  std::vector<std::string> names;
  std::vector<std::vector<double>> columns;

  std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
};

}  // namespace tallywalk
