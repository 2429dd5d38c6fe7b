#include "host/io/tidy_tables.hpp"

#include <algorithm>
#include <set>

namespace tallywalk {

TidyTable& TidyTables::table(const std::string& name, const std::vector<std::string>& columns) {
  auto found = tables_.find(name);
  if (found == tables_.end()) {
    found = tables_.try_emplace(name, open_(name, made_distinct(columns))).first;
  }
  return found->second;
}

std::vector<std::string> made_distinct(std::vector<std::string> names) {
  // A sweep opens its tables at every point, and their names rarely repeat.
  std::vector<std::string_view> sorted(names.begin(), names.end());
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) == sorted.end()) {
    return names;
  }
  std::set<std::string> taken(names.begin(), names.end());
  std::set<std::string> seen;
  for (std::string& name : names) {
    if (!seen.insert(name).second) {
      int number = 2;
      while (!taken.insert(name + "_" + std::to_string(number)).second) {
        ++number;
      }
      name += "_" + std::to_string(number);
    }
  }
  return names;
}

}  // namespace tallywalk
