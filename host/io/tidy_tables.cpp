#include "host/io/tidy_tables.hpp"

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
