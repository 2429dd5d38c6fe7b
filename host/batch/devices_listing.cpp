#include "host/batch/devices_listing.hpp"

#include <fmt/format.h>

#include "host/io/json.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

std::string devices_listing(bool as_json) {
  Json list = Json::array();
  std::string text;
  for (const Device& device : devices()) {
    const bool gpu = device.backend == Backend::cuda;
    list.push_back(
        {{"backend", gpu ? "cuda" : "cpu"}, {"index", device.index}, {"name", device.name}});
    text += gpu ? fmt::format("cuda {}: {}\n", device.index, device.name)
                : fmt::format("cpu: {}\n", device.name);
  }
  return as_json ? json_text(list) + "\n" : text + (list.size() > 1 ? "" : "cuda: no device\n");
}

}  // namespace tallywalk
