#include "host/batch/label.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <fstream>

#include "host/base/cancellation.hpp"
#include "host/io/json.hpp"
#include "host/kinds/kinds.hpp"
#include "version.hpp"

namespace tallywalk {
namespace {

using Crc = boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true>;
/// JSON whose objects compare equal whatever the order of their keys.
using Unordered = nlohmann::json;

std::string file_checksum(const std::filesystem::path& path) {
  std::ifstream file;
  if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
    file.open(path, std::ios::binary);
  }
  Crc crc;
  std::string piece(1 << 20, 0);
  while (file) {
    file.read(piece.data(), std::ssize(piece));
    crc.process_bytes(piece.data(), file.gcount());
    check_cancellation();
  }
  if (!file.is_open() || !file.eof()) {
    throw InputError(
        fmt::format("{} cannot be read again, as a saved or shared run needs", path.string()), "",
        "give an ordinary file");
  }
  return fmt::format("{:016x}", crc.checksum());
}

/// Parses a JSON object. It gives null if the text is none, or nests so deeply that walking it
/// could exhaust the stack.
template <class Tree>
Tree parsed(std::string_view text) {
  const auto limit_depth = [](int depth, auto /*event*/, Tree& /*value*/) { return depth < 32; };
  Tree tree = Tree::parse(text, limit_depth, false);
  return tree.is_object() ? tree : Tree();
}

/// The dotted key of the first difference, or nothing.
std::optional<std::string> first_difference(const Unordered& a, const Unordered& b) {
  if (a == b) {
    return std::nullopt;
  }
  if (!a.is_object() || !b.is_object()) {
    return "";
  }
  for (const Unordered* side : {&a, &b}) {
    for (const auto& entry : side->items()) {
      const std::string& key = entry.key();
      if (const auto inner =
              first_difference(a.value(key, Unordered()), b.value(key, Unordered()))) {
        return inner->empty() ? key : key + "." + *inner;
      }
    }
  }
  return "";
}

/// The keys of the kind that a label's study names, and none if that kind is unknown.
Keys keys_of(const Unordered& study) {
  const auto kind = std::ranges::find_if(
      kinds(), [&](const Kind& known) { return study.value("kind", Unordered()) == known.name; });
  return kind == kinds().end() ? Keys() : kind->keys + common_keys();
}

/// Whether a label's study left a key to its default. Version 0.1.0 did not record that, so there
/// the key counts as left out if it has that version's default.
bool was_left_out(const Unordered& label, const Key& key) {
  const Unordered& study = label.at("study");
  if (!study.contains(key.name)) {
    return true;
  }
  if (const auto defaults = label.find("defaults"); defaults != label.end()) {
    return std::find(defaults->begin(), defaults->end(), key.name) != defaults->end();
  }
  return !key.first_fallback.empty() && study[key.name] == Unordered::parse(key.first_fallback);
}

/// Fills in the defaults of both labels' studies. A reference alone holds no samples that a changed
/// default could have affected, so with `is_reference` the keys that both left out are dropped.
void fill_defaults(Unordered& theirs, Unordered& ours, bool is_reference) {
  for (const Key& key : keys_of(ours["study"])) {
    const bool is_dropped = is_reference && was_left_out(theirs, key) && was_left_out(ours, key);
    for (Unordered* study : {&theirs["study"], &ours["study"]}) {
      if (is_dropped) {
        study->erase(key.name);
      } else if (!key.fallback.empty()) {
        study->emplace(key.name, Unordered::parse(key.fallback));
      }
    }
  }
}

}  // namespace

std::uint64_t checksum(std::string_view bytes) {
  Crc crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::string make_label(const ResolvedStudy& study, std::uint64_t size) {
  const Json& values = study.document->values();
  Json label = {{"format", result_format},
                {"version", project_version},
                {"sampler_version", sampler_version},
                {"seed", values.value("seed", Json())},
                {"size", study.sampled ? size : 0},
                {"study", values},
                {"defaults", study.defaulted},
                {"swept", Json::array()},
                {"inputs", Json::object()}};
  if (study.sweep) {
    for (const auto& [name, axis] : study.sweep->axes()) {
      label["swept"].push_back(name);
    }
  }
  for (const auto& [name, path] : study.document->inputs().paths()) {
    label["inputs"][name] = file_checksum(path);
  }
  return json_text(std::move(label));
}

Compatibility compatibility(std::string_view their_text, std::string_view our_text) {
  auto theirs = parsed<Unordered>(their_text);
  auto ours = parsed<Unordered>(our_text);
  if (!theirs["study"].is_object() || !ours["study"].is_object() ||
      !theirs["size"].is_number_unsigned()) {
    return {"results with a damaged description"};
  }
  if (theirs["format"] != ours["format"]) {
    return {"results in another format"};
  }
  const bool is_reference = theirs["size"] == 0 && ours["size"] != 0;
  fill_defaults(theirs, ours, is_reference);
  for (const char* size : {"trajectories", "chains"}) {
    theirs["study"].erase(size);
    ours["study"].erase(size);
  }
  if (const auto key = first_difference(theirs["study"], ours["study"])) {
    return {fmt::format("another study's results (its {} differs)", *key)};
  }
  if (const auto file = first_difference(theirs["inputs"], ours["inputs"])) {
    return {fmt::format("results from other data ({} has changed)", *file)};
  }
  if (theirs["swept"] != ours["swept"]) {
    return {"another study's results (its sweep has another order)"};
  }
  if (theirs["size"] > ours["size"]) {
    return {fmt::format("this study with a larger sample ({})", theirs["size"].dump())};
  }
  if (theirs["sampler_version"] > sampler_version && !is_reference) {
    return {"the work of a newer tallywalk"};
  }
  return {"", is_reference, theirs["size"] == ours["size"],
          theirs["sampler_version"] < sampler_version};
}

Defaults changed_defaults(std::string_view their_text, const ResolvedStudy& study) {
  auto theirs = parsed<Unordered>(their_text);
  Defaults changed;
  if (!theirs["study"].is_object() || (theirs["size"] == 0 && study.sampled)) {
    return changed;
  }
  const Json& ours = study.document->values();
  for (const Key& key : study.kind->keys + common_keys()) {
    const bool we_left_it_out =
        !ours.contains(key.name) || std::ranges::count(study.defaulted, key.name) > 0;
    if (we_left_it_out && theirs["study"].contains(key.name) && was_left_out(theirs, key)) {
      const Unordered& stored = theirs["study"][key.name];
      if (stored != Unordered(ours.value(key.name, Json()))) {
        changed[key.name] = stored.dump();
      }
    }
  }
  return changed;
}

std::string Manifest::json() const {
  Json json = Json::parse(label);
  json["files"] = files;
  json["source"] = {{"path", path}, {"text", text}, {"overrides", overrides}};
  return json_text(std::move(json)) + "\n";
}

Manifest Manifest::parse(const std::string& text) {
  try {
    Json json = parsed<Json>(text);
    const Json source = json.at("source");
    Manifest manifest{"", json.at("files"), source.at("text"), source.at("path"),
                      source.at("overrides")};
    json.erase("files");
    json.erase("source");
    manifest.label = json_text(std::move(json));
    return manifest;
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace tallywalk
