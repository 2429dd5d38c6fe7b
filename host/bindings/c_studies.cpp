// The C interface: studies and their results.
#include <fmt/format.h>

#include <charconv>
#include <map>
#include <ranges>

#include "host/base/wording.hpp"
#include "host/bindings/arrays.hpp"
#include "host/bindings/c_calls.hpp"
#include "host/bindings/trees.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct tallywalk_study {
  tallywalk::StudyFile file;
};

/// A result owns every text and array that it has returned, so that those pointers stay valid.
struct tallywalk_result {
  tallywalk::Report report;
  std::optional<tallywalk::Json> tree = {};
  std::map<std::string, std::vector<double>> numbers = {};
  std::map<std::string, std::string> texts = {};
  std::optional<std::string> summary = {};
};
// NOLINTEND(readability-identifier-naming)

namespace tallywalk {
namespace {

const Json& part_of(const Json& json, const std::string& name, const std::string& field) {
  std::string hint = "the part before it has no parts";
  if (json.is_object()) {
    if (const auto found = json.find(name); found != json.end()) {
      return *found;
    }
    std::vector<std::string> known;
    for (const auto& entry : json.items()) {
      known.push_back(entry.key());
    }
    hint = suggest(name, known);
  } else if (json.is_array()) {
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
    if (error == std::errc() && *end == '\0' && index < json.size()) {
      return json[index];
    }
    hint = fmt::format("the list has {} entries, numbered from 0", json.size());
  }
  throw InputError(fmt::format("the result has no field {}", shortened(field)), "", hint);
}

const Json& field_of(tallywalk_result* result, const char* field) {
  if (!given(result, "result")->tree) {
    result->tree = tree_of(result->report);
  }
  const Json* json = &*result->tree;
  std::string name;
  for (const auto part : std::views::split(std::string_view(given(field, "field")), '.')) {
    name.append(part.begin(), part.end());
    // The levels of quantiles, such as 0.025, have a dot of their own.
    if (name == "0" && json->is_object()) {
      name += '.';
    } else {
      json = &part_of(*json, std::exchange(name, {}), field);
    }
  }
  return name.empty() ? *json : part_of(*json, name, field);
}

std::vector<double> numbers_of(const Json& json, const char* field) {
  if (json.is_array() && json.empty()) {
    return {};
  }
  const auto shape = array_shape(json);
  if (!shape) {
    throw InputError(fmt::format("the field {} is no array of numbers", shortened(field)), "",
                     "name one of its parts, or ask for it as text");
  }
  std::vector<double> values(shape->size());
  flatten(json, values.data());
  return values;
}

}  // namespace
}  // namespace tallywalk

using namespace tallywalk;

tallywalk_status tallywalk_study_load(const char* path, const char* const* overrides,
                                      size_t override_count, tallywalk_study** study) {
  return create(study, [&] {
    return StudyFile::load(given(path, "path"), texts_of(overrides, override_count, "overrides"));
  });
}

tallywalk_status tallywalk_study_parse(const char* text, const char* const* overrides,
                                       size_t override_count, tallywalk_study** study) {
  return create(study, [&] {
    return StudyFile::parse(given(text, "text"), texts_of(overrides, override_count, "overrides"));
  });
}

void tallywalk_study_free(tallywalk_study* study) {
  delete study;
}

tallywalk_status tallywalk_run(const tallywalk_study* study, const tallywalk_options* options,
                               tallywalk_result** result) {
  return create(result, [&] { return given(study, "study")->file.run(options_of(options)); });
}

tallywalk_status tallywalk_exact(const tallywalk_study* study, const tallywalk_options* options,
                                 tallywalk_result** result) {
  return create(result, [&] { return given(study, "study")->file.exact(options_of(options)); });
}

tallywalk_status tallywalk_result_numbers(tallywalk_result* result, const char* field,
                                          const double** values, size_t* count) {
  return guarded([&] {
    std::vector<double> found = numbers_of(field_of(result, field), field);
    const auto& kept = result->numbers.try_emplace(field, std::move(found)).first->second;
    *given(values, "values") = kept.data();
    *given(count, "count") = kept.size();
  });
}

tallywalk_status tallywalk_result_text(tallywalk_result* result, const char* field,
                                       const char** text) {
  return guarded([&] {
    const Json& json = field_of(result, field);
    std::string found = json.is_string() ? json.get<std::string>() : json_text(json);
    *given(text, "text") = result->texts.try_emplace(field, std::move(found)).first->second.c_str();
  });
}

tallywalk_status tallywalk_result_length(tallywalk_result* result, const char* field,
                                         size_t* length) {
  return guarded([&] { *given(length, "length") = field_of(result, field).size(); });
}

tallywalk_status tallywalk_result_summary(tallywalk_result* result, const char** text) {
  return guarded([&] {
    if (!given(result, "result")->summary) {
      result->summary = result->report.summary();
    }
    *given(text, "text") = result->summary->c_str();
  });
}

tallywalk_status tallywalk_result_write(const tallywalk_result* result, const char* folder,
                                        int overwrite) {
  return guarded(
      [&] { given(result, "result")->report.write(given(folder, "folder"), overwrite != 0); });
}

void tallywalk_result_free(tallywalk_result* result) {
  delete result;
}
