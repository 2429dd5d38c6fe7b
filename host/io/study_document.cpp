#include "host/io/study_document.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "host/base/trimmed.hpp"
#include "host/base/wording.hpp"

namespace tallywalk {
namespace {

constexpr int max_nesting = 16;

/// The end of the comment or the quoted text that begins at `at`.
std::size_t end_of_literal(std::string_view text, std::size_t at) {
  const char quote = text[at];
  if (quote == '#') {
    return std::min(text.find('\n', at), text.size());
  }
  const std::string triple(3, quote);
  const std::string_view closer(triple.data(), text.substr(at).starts_with(triple) ? 3 : 1);
  at += closer.size();
  while (at < text.size() && !text.substr(at).starts_with(closer)) {
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  }
  // Quotes may stand just inside the closing three.
  return std::min(closer.size() == 3 ? text.find_first_not_of(quote, at) : at + 1, text.size());
}

/// Parses TOML. toml++ recurses once for each part of a dotted key and sets no limit on them, so
/// long keys are refused first. It limits the depth of lists and inline tables itself.
toml::table parse_toml(std::string_view text) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char letter = text[at];
    if (letter == '.' && ++dots > max_nesting) {
      const auto line =
          static_cast<toml::source_index>(std::ranges::count(text.substr(0, at), '\n'));
      throw toml::parse_error("a key has too many dotted parts",
                              toml::source_position{line + 1, 1});
    }
    dots = letter == '\n' || letter == '=' || letter == ',' ? 0 : dots;
    at = letter == '#' || letter == '"' || letter == '\'' ? end_of_literal(text, at) : at + 1;
  }
  return toml::parse(text);
}

/// Turns a TOML tree into JSON, and notes the line of each key outside lists.
class Converter {
 public:
  explicit Converter(std::string_view text) {
    for (const auto line : std::views::split(text, '\n')) {
      lines_.emplace_back(line.begin(), line.end());
    }
  }

  std::string excerpt(std::size_t line) const {
    const std::string_view text = line >= 1 && line <= lines_.size() ? lines_[line - 1] : "";
    return shortened(text.substr(0, text.find('\r')));
  }

  Json convert(const toml::node& node, const std::string& key = {}, int depth = 0) {
    if (depth > max_nesting) {
      throw InputError(fmt::format("the study nests deeper than {} levels", max_nesting), key);
    }
    if (const auto* table = node.as_table()) {
      return convert_table(*table, key, depth);
    }
    if (const auto* array = node.as_array()) {
      Json list = Json::array();
      for (const toml::node& item : *array) {
        list.push_back(convert(item, key, depth + 1));
      }
      return list;
    }
    switch (node.type()) {
      case toml::node_type::string:
        return node.ref<std::string>();
      case toml::node_type::integer:
        return node.ref<std::int64_t>();
      case toml::node_type::floating_point:
        return node.ref<double>();
      case toml::node_type::boolean:
        return node.ref<bool>();
      default:
        throw InputError(key + " is a date or a time of day", key, "give a number, or quote it");
    }
  }

  StudyDocument::SourceLocations locations;

 private:
  /// toml++ sorts keys by name, but a sweep runs in the order written.
  Json convert_table(const toml::table& table, const std::string& key, int depth) {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [name, value] : table) {
      entries.emplace_back(&name, &value);
    }
    std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first->source().begin; });
    Json::object_t object;
    for (const auto& [name, value] : entries) {
      const std::string path = fmt::format("{}{}{}", key, key.empty() ? "" : ".", name->str());
      const std::size_t line = name->source().begin.line;
      locations.try_emplace(path, line, excerpt(line));
      object.emplace_back(name->str(), convert(*value, path, depth + 1));
    }
    return object;
  }

  std::vector<std::string_view> lines_;
};

std::string syntax_hint(std::string_view line) {
  constexpr std::pair<std::string_view, const char*> causes[] = {
      {"“", "use straight quotes, not curly ones"},
      {"‘", "use straight quotes, not curly ones"},
      {"\u00A0", "the line has a no-break space; type a plain one"},
      {"−", "type - for the minus sign"},
      {"```", "remove the lines of ``` around the study"},
      {"\\", "write a path with / or in 'single quotes'"}};
  for (const auto& [sign, hint] : causes) {
    if (line.find(sign) != line.npos) {
      return hint;
    }
  }
  return "a study is TOML: lines of key = value that end in LF or CRLF, with formulas and names in "
         "quotes, and 0.5 for .5 or 0,5";
}

Json parse_value(const std::string& text) {
  try {
    const std::string line = "value = " + text;
    return Converter(line).convert(parse_toml(line)).at("value");
  } catch (const toml::parse_error&) {
    return text;
  }
}

}  // namespace

StudyDocument::StudyDocument(const std::string& text, const std::filesystem::path& path)
    : path_(path), locations_(std::make_shared<SourceLocations>()) {
  Converter converter(text);
  try {
    values_ = std::make_unique<Json>(converter.convert(parse_toml(text)));
    locations_ = std::make_shared<SourceLocations>(std::move(converter.locations));
  } catch (const toml::parse_error& syntax) {
    const std::size_t line = syntax.source().begin.line;
    const std::string excerpt = converter.excerpt(line);
    InputError error(shortened(syntax.description()), "", syntax_hint(excerpt));
    error.locate(fmt::format("{}:{}", path.string(), line), excerpt);
    throw InputError(error);
  } catch (Error& error) {
    locations_ = std::make_shared<SourceLocations>(std::move(converter.locations));
    locate(error);
    throw;
  }
}

StudyDocument::StudyDocument(const StudyDocument& other)
    : path_(other.path_),
      values_(std::make_unique<Json>(*other.values_)),
      locations_(other.locations_),
      inputs_(other.inputs_) {}

StudyDocument::~StudyDocument() = default;

void StudyDocument::set(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string key(trimmed(assignment.substr(0, equals)));
  if (equals == assignment.npos || key.empty() || std::ranges::count(key, '.') > max_nesting) {
    throw InputError(fmt::format("--set {} is no KEY=VALUE", shortened(assignment)), "",
                     "write, for example, --set parameters.mu=0.5");
  }
  Json* target = values_.get();
  for (const auto name : std::views::split(key, '.')) {
    if (!target->is_object()) {
      *target = Json::object();
    }
    target = &(*target)[std::string(name.begin(), name.end())];
  }
  *target = parse_value(std::string(trimmed(assignment.substr(equals + 1))));
  auto locations = std::make_shared<SourceLocations>(*locations_);
  std::erase_if(*locations, [&](const auto& entry) { return entry.first.starts_with(key + "."); });
  (*locations)[key] = {0, shortened(assignment)};
  locations_ = std::move(locations);
}

bool StudyDocument::was_set(const std::string& key) const {
  const auto location = locations_->find(key);
  return location != locations_->end() && location->second.line == 0;
}

void StudyDocument::locate(Error& error) const {
  std::string key = error.key();
  while (!key.empty() && !locations_->contains(key)) {
    const std::size_t dot = key.rfind('.');
    key.resize(dot == key.npos ? 0 : dot);
  }
  if (key.empty()) {
    if (!error.key().empty()) {
      error.locate(path_.string());
    }
  } else if (const auto& [line, text] = locations_->at(key); line == 0) {
    error.locate("--set " + text);
  } else {
    error.locate(fmt::format("{}:{}", path_.string(), line), text);
  }
}

}  // namespace tallywalk
