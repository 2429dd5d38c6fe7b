#include "host/kinds/reactions/output/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tallywalk/reactions.hpp"

namespace tallywalk {

std::string networks_listing() {
  std::string text = "\nFor kind = \"reactions\":\n";
  for (const auto& [name, description, network] : built_in_networks()) {
    std::vector<std::string> values;
    for (const auto& [parameter, value] : network.parameters) {
      values.push_back(fmt::format("{} = {}", parameter, value));
    }
    text += fmt::format("{} ({}): {}\n", name, fmt::join(values, ", "), description);
    for (const Reaction& reaction : network.reactions) {
      text += fmt::format("    {}\n", reaction.text());
    }
  }
  return text;
}

}  // namespace tallywalk
