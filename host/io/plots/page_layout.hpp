// What all pages share: the verdict and the study first, then plots, then details.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/json_fwd.hpp"
#include "host/io/tidy_tables.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

struct PageContent {
  /// The plots are SVG elements, one after the other.
  std::string plots = {};
  std::optional<Convergence> convergence = {};
  /// Remarks are plain text, and are shown with the notes.
  std::vector<std::string> remarks = {};
  /// The details are plain text, and keep their layout.
  std::string details = {};
  /// The tables are HTML, as `html_tables` gives it.
  std::string tables = {};
  /// An alarm is plain text, and stands above all else.
  std::string alarm = {};
  /// These plots, and then this plain text, stand above the study.
  std::string opening_plots = {};
  std::string opening_text = {};
};

/// The first rows of each table that `produce` adds, folded away under the table's name.
std::string html_tables(const std::function<void(TidyTables&)>& produce);

/// The whole page. `study` is the study as it was understood.
std::string html_page(const PageContent& content, const Outcome& outcome, const Json& study);

}  // namespace tallywalk
