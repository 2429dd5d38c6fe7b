#include "host/io/json.hpp"

#include <cmath>

#include "host/io/names.hpp"

namespace tallywalk {
namespace {

void spell_infinities(Json& json) {
  if (json.is_structured()) {
    for (Json& item : json) {
      spell_infinities(item);
    }
  } else if (json.is_number_float() && std::isinf(json.get<double>())) {
    json = json.get<double>() > 0 ? "inf" : "-inf";
  }
}

void add_reason(Json& json, const std::string& reason) {
  if (!reason.empty()) {
    json["reason"] = reason;
  }
}

}  // namespace

void to_json(Json& json, const Law& law) {
  json = {{"first", law.first}, {"width", law.width}};
  json["p"] = law.values;
}

void to_json(Json& json, const Histogram& histogram) {
  json = {{"first", histogram.first}, {"width", histogram.width}};
  json["counts"] = histogram.values;
}

void to_json(Json& json, const Verdict& verdict) {
  json = {{"status", name_of(verdict.status)}, {"p_value", verdict.p_value}};
  add_reason(json, verdict.reason);
  if (!verdict.method.empty()) {
    json["method"] = verdict.method;
  }
}

void to_json(Json& json, const Convergence& convergence) {
  json = {{"status", name_of(convergence.status)}, {"distance", convergence.distance}};
  add_reason(json, convergence.reason);
}

void to_json(Json& json, const RunInfo& run) {
  json = {{"backend", run.backend}, {"device", run.device},   {"threads", run.threads},
          {"method", run.method},   {"seconds", run.seconds}, {"work", run.work}};
  if (!run.note.empty()) {
    json["note"] = run.note;
  }
}

std::string json_text(Json json) {
  spell_infinities(json);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tallywalk
