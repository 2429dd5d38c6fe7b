#include "host/io/plots/page_layout.hpp"

#include <fmt/format.h>

#include "host/base/wording.hpp"
#include "host/io/json.hpp"
#include "host/io/plots/markup.hpp"
#include "host/io/terminal.hpp"
#include "version.hpp"

namespace tallywalk {
namespace {

constexpr const char* style = R"(
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #222; background: #fff;
       max-width: 1160px; margin: 24px auto; padding: 0 20px }
h1 { font-size: 22px; margin: 0 0 12px }
.status { padding: 8px 14px; margin: 6px 0; border-left: 5px solid #888; background: #f2f2f2; font-weight: bold }
.good { border-color: #009e73; background: #e7f6f1 }
.bad { border-color: #d55e00; background: #fcece0 }
.study { columns: 340px; margin: 14px 0; font: 13px/1.6 monospace; overflow-wrap: anywhere }
.study b { color: #0072b2 }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr));
         gap: 22px; margin: 22px 0 }
pre { overflow-x: auto; font-size: 13px; line-height: 1.2 }
footer { color: #777; font-size: 13px }
)";

std::string status(const std::string& text, bool good, bool bad) {
  return fmt::format("<p class=\"status{}\">{}</p>\n",
                     good  ? " good"
                     : bad ? " bad"
                           : "",
                     escaped(text));
}

std::string statuses(const std::optional<Verdict>& verdict,
                     const std::optional<Convergence>& convergence) {
  std::string html = verdict
                         ? status(describe(*verdict), verdict->status == Verdict::Status::agrees,
                                  verdict->status == Verdict::Status::disagrees)
                         : status("The exact reference alone: nothing was sampled.", false, false);
  if (convergence) {
    html += status(describe(*convergence), convergence->status == Convergence::Status::proved,
                   convergence->status == Convergence::Status::failed);
  }
  return html;
}

/// A value as a study file would give it. Long lists and formulas are cut short.
std::string spelt(const Json& value) {
  constexpr std::size_t most_items = 12;
  if (!value.is_structured()) {
    return value.is_string() ? fmt::format("\"{}\"", shortened(value.get_ref<const std::string&>()))
                             : json_text(value);
  }
  std::vector<std::string> items;
  for (auto item = value.begin(); item != value.end() && items.size() < most_items; ++item) {
    items.push_back(value.is_object() ? fmt::format("{} = {}", item.key(), spelt(*item))
                                      : spelt(*item));
  }
  if (value.size() > most_items) {
    items.emplace_back("...");
  }
  return value.is_object() ? fmt::format("{{ {} }}", fmt::join(items, ", "))
                           : fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

std::string framed(const PageContent& content, const Outcome& outcome, const Json& study) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      "tallywalk: " + escaped(study.value("kind", "")), style);
  html += statuses(outcome.verdict, content.convergence) + "<div class=\"study\">\n";
  for (const auto& [key, value] : study.items()) {
    html += fmt::format("<div><b>{}</b> = {}</div>\n", escaped(key), escaped(spelt(value)));
  }
  html += "</div>\n<div class=\"plots\">\n" + content.plots + "</div>\n";
  for (const auto* list : {&content.remarks, &outcome.notes}) {
    for (const std::string& note : *list) {
      html += "<p>" + escaped(note) + "</p>\n";
    }
  }
  return html + fmt::format("<pre>{}</pre>\n<footer>tallywalk {}</footer>\n</html>\n",
                            escaped(content.details), project_version);
}

}  // namespace tallywalk
