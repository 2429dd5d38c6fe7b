#include "host/kinds/birth_death/output/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/io/json.hpp"
#include "tallywalk/birth_death.hpp"

namespace tallywalk {

std::string models_listing(bool as_json) {
  Json list = Json::array();
  std::string text;
  for (const BuiltInModel& model : built_in_models()) {
    list.push_back({{"name", model.name},
                    {"birth", model.birth},
                    {"death", model.death},
                    {"parameters", model.parameters},
                    {"initial", model.initial},
                    {"description", model.description}});
    text +=
        fmt::format("{} ({}): {}\n    birth = \"{}\"\n    death = \"{}\"\n", model.name,
                    fmt::join(model.parameters, ", "), model.description, model.birth, model.death);
  }
  return as_json ? json_text(list) + "\n" : text;
}

}  // namespace tallywalk
