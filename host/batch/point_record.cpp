#include "host/batch/point_record.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include "host/io/json.hpp"

namespace tallywalk {
namespace {

std::uint64_t bits(double number) {
  return std::bit_cast<std::uint64_t>(number);
}

double read_number(WordReader& words) {
  return std::bit_cast<double>(words.word());
}

/// Both types of status have three values, and this word stands for an absent status.
constexpr std::uint64_t no_status = 3;

template <class Status>
std::optional<Status> read_status(WordReader& words) {
  const std::uint64_t word = words.word();
  WordReader::expect(word <= no_status);
  return word == no_status ? std::nullopt : std::optional(static_cast<Status>(word));
}

PointSummary summary_from(WordReader& words) {
  PointSummary summary{.index = words.word(), .work = words.word()};
  summary.error = words.text();
  summary.convergence = read_status<Convergence::Status>(words);
  if (const auto status = read_status<Verdict::Status>(words)) {
    const double p_value = read_number(words);
    summary.verdict = {*status, std::isnan(p_value) ? std::nullopt : std::optional(p_value),
                       std::string(words.text())};
  }
  for (std::uint64_t left = words.length(); left > 0; --left) {
    summary.figures.push_back(
        {std::string(words.text()), read_number(words), read_number(words), read_number(words)});
  }
  return summary;
}

/// Version 0.1.0 stored a point's notes only in its JSON.
std::vector<std::string> notes_in(std::string_view json) {
  const auto only_notes = [](int depth, Json::parse_event_t event, const Json& value) {
    return depth < 3 && (event != Json::parse_event_t::key || value == "notes");
  };
  try {
    return Json::parse(json, only_notes).value("notes", std::vector<std::string>());
  } catch (const Json::exception&) {
    return {};
  }
}

/// Without `whole`, the JSON and the rows are left empty.
PointRecord record_from(WordReader words, bool whole) {
  const auto kept = [whole](std::string_view text) { return std::string(whole ? text : ""); };
  PointRecord record{summary_from(words)};
  const std::string_view json = words.text();
  record.json = kept(json);
  for (std::uint64_t left = words.length(); left > 0; --left) {
    record.tables.push_back({kept(words.text()), kept(words.text()), kept(words.text())});
  }
  if (words.finished()) {
    record.summary.notes = notes_in(json);
    return record;
  }
  for (std::uint64_t left = words.length(); left > 0; --left) {
    record.summary.notes.emplace_back(words.text());
  }
  for (PointRecord::Rows& rows : record.tables) {
    rows.types = words.text();
  }
  record.summary.is_unreliable = !words.finished() && words.word() != 0;
  WordReader::expect(words.finished());
  return record;
}

}  // namespace

Words PointRecord::words() const {
  Words words = {summary.index, summary.work};
  append_text(words, summary.error);
  words.push_back(summary.convergence ? static_cast<std::uint64_t>(*summary.convergence)
                                      : no_status);
  words.push_back(summary.verdict ? static_cast<std::uint64_t>(summary.verdict->status)
                                  : no_status);
  if (summary.verdict) {
    words.push_back(
        bits(summary.verdict->p_value.value_or(std::numeric_limits<double>::quiet_NaN())));
    append_text(words, summary.verdict->reason);
  }
  words.push_back(summary.figures.size());
  for (const Figure& figure : summary.figures) {
    append_text(words, figure.name);
    words.insert(words.end(),
                 {bits(figure.sampled), bits(figure.standard_error), bits(figure.exact)});
  }
  append_text(words, json);
  words.push_back(tables.size());
  for (const Rows& rows : tables) {
    append_text(words, rows.file);
    append_text(words, rows.header);
    append_text(words, rows.text);
  }
  words.push_back(summary.notes.size());
  for (const std::string& note : summary.notes) {
    append_text(words, note);
  }
  for (const Rows& rows : tables) {
    append_text(words, rows.types);
  }
  words.push_back(summary.is_unreliable ? 1 : 0);
  return words;
}

PointRecord PointRecord::read(std::span<const std::uint64_t> words) {
  return record_from(WordReader(words), true);
}

PointSummary PointRecord::read_summary(std::span<const std::uint64_t> words) {
  return record_from(WordReader(words), false).summary;
}

}  // namespace tallywalk
