#include "host/io/json_stream.hpp"

#include <fmt/compile.h>

#include <cmath>

#include "host/io/json.hpp"

namespace tallywalk {
namespace {

class JsonStream {
 public:
  explicit JsonStream(const std::function<void(std::string_view)>& sink) : sink_(sink) {}

  /// Empties the containers that it has written.
  void write(Json& json) {
    if (json.is_object()) {
      write_object(json.get_ref<Json::object_t&>());
    } else if (json.is_array()) {
      write_array(std::move(json.get_ref<Json::array_t&>()));
    } else {
      text_.append(json_text(std::move(json)));
    }
  }

  void flush() {
    sink_({text_.data(), text_.size()});
    text_.clear();
  }

 private:
  static constexpr std::size_t piece = 1 << 16;

  void write_object(Json::object_t& object) {
    text_.push_back('{');
    for (bool is_first = true; auto& [key, value] : object) {
      text_.append((std::exchange(is_first, false) ? "" : ",") + json_text(key) + ":");
      write(value);
    }
    text_.push_back('}');
  }

  void write_array(Json::array_t items) {
    text_.push_back('[');
    for (Json& item : items) {
      if (&item != items.data()) {
        text_.push_back(',');
      }
      if (item.is_number_unsigned()) {
        text_.append(view_of(fmt::format_int(item.get<std::uint64_t>())));
      } else if (item.is_number_integer()) {
        text_.append(view_of(fmt::format_int(item.get<std::int64_t>())));
      } else if (item.is_number_float() && std::abs(item.get<double>()) < 1e15) {
        write_real(item.get<double>());
      } else {
        write(item);
      }
      if (text_.size() >= piece) {
        flush();
      }
    }
    text_.push_back(']');
  }

  static std::string_view view_of(const fmt::format_int& digits) {
    return {digits.data(), digits.size()};
  }

  /// A whole number keeps a decimal point, so that it is read back as a real one.
  void write_real(double value) {
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), value);
    text_.append(std::string_view(value == std::trunc(value) ? ".0" : ""));
  }

  const std::function<void(std::string_view)>& sink_;
  fmt::memory_buffer text_;
};

}  // namespace

void write_json(Json json, const std::function<void(std::string_view)>& sink) {
  JsonStream stream(sink);
  stream.write(json);
  stream.flush();
}

}  // namespace tallywalk
