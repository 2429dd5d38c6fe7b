#include "host/io/plots/page_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
figure { margin: 0; text-align: right }
figure a { color: #777; font-size: 12px }
details { overflow-x: auto; margin: 6px 0; font-size: 13px }
th, td { padding: 0 8px; text-align: right }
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
std::string as_toml(const Json& value) {
  constexpr std::size_t most_items = 12;
  if (!value.is_structured()) {
    return value.is_string() ? fmt::format("\"{}\"", shortened(value.get_ref<const std::string&>()))
                             : json_text(value);
  }
  std::vector<std::string> items;
  for (auto item = value.begin(); item != value.end() && items.size() < most_items; ++item) {
    items.push_back(value.is_object() ? fmt::format("{} = {}", item.key(), as_toml(*item))
                                      : as_toml(*item));
  }
  if (value.size() > most_items) {
    items.emplace_back("...");
  }
  return value.is_object() ? fmt::format("{{ {} }}", fmt::join(items, ", "))
                           : fmt::format("[{}]", fmt::join(items, ", "));
}

std::string html_row(const char* tag, std::span<const Cell> cells) {
  constexpr std::size_t most_columns = 40;
  std::string html = "<tr>";
  for (const Cell& cell : cells.first(std::min(cells.size(), most_columns))) {
    html += fmt::format("<{0}>{1}</{0}>", tag, escaped(shortened(shown(cell))));
  }
  return html + (cells.size() > most_columns ? "<td>...</td></tr>\n" : "</tr>\n");
}

/// A URL that holds an SVG document itself (RFC 2397), and can stand between double quotes.
std::string data_url(std::string_view svg) {
  std::string url = "data:image/svg+xml;charset=utf-8,";
  for (const unsigned char byte : svg) {
    if (byte < ' ' || std::string_view("\"#%&<>").find(static_cast<char>(byte)) != svg.npos) {
      url += fmt::format("%{:02X}", byte);
    } else {
      url += static_cast<char>(byte);
    }
  }
  return url;
}

/// Puts under each plot a link that saves it, which needs neither a script nor another file.
std::string with_links(std::string_view plots) {
  constexpr std::string_view closing = "</svg>\n";
  std::string html;
  for (int number = 1; plots.find(closing) != plots.npos; ++number) {
    const std::string_view svg = plots.substr(0, plots.find(closing) + closing.size());
    html +=
        fmt::format("<figure>{}<a download=\"plot-{}.svg\" href=\"{}\">Save as SVG</a></figure>\n",
                    svg, number, data_url(svg));
    plots.remove_prefix(svg.size());
  }
  return html;
}

}  // namespace

std::string html_tables(const std::function<void(TidyTables&)>& produce) {
  constexpr std::uint64_t most_rows = 20;
  struct Excerpt {
    std::string html;
    std::uint64_t rows = 0;
  };
  std::map<std::string, Excerpt> excerpts;
  TidyTables tables([&](const std::string& name, const std::vector<std::string>& columns) {
    Excerpt& excerpt = excerpts[name];
    excerpt.html = html_row("th", std::vector<Cell>(columns.begin(), columns.end()));
    return [&excerpt](std::span<const Cell> row) {
      if (++excerpt.rows <= most_rows) {
        excerpt.html += html_row("td", row);
      }
    };
  });
  produce(tables);
  std::string html;
  for (const auto& [name, excerpt] : excerpts) {
    html += fmt::format(
        "<details><summary>{}.csv{}</summary><table>\n{}</table></details>\n", escaped(name),
        excerpt.rows > most_rows
            ? fmt::format(", the first {} of {} rows", most_rows, grouped(excerpt.rows))
            : "",
        excerpt.html);
  }
  return html;
}

std::string html_page(const PageContent& content, const Outcome& outcome, const Json& study) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      "tallywalk: " + escaped(study.value("kind", "")), style);
  html += content.alarm.empty() ? "" : status(content.alarm, false, true);
  html += statuses(outcome.verdict, content.convergence);
  if (!content.opening_plots.empty()) {
    html += fmt::format("<div class=\"plots\">\n{}</div>\n<pre>{}</pre>\n",
                        with_links(content.opening_plots), escaped(content.opening_text));
  }
  html += "<div class=\"study\">\n";
  for (const auto& [key, value] : study.items()) {
    html += fmt::format("<div><b>{}</b> = {}</div>\n", escaped(key), escaped(as_toml(value)));
  }
  html += "</div>\n<div class=\"plots\">\n" + with_links(content.plots) + "</div>\n";
  for (const auto* list : {&content.remarks, &outcome.notes}) {
    for (const std::string& note : *list) {
      html += "<p>" + escaped(note) + "</p>\n";
    }
  }
  return html + fmt::format("<pre>{}</pre>\n{}<footer>tallywalk {}</footer>\n</html>\n",
                            escaped(content.details), content.tables, project_version);
}

}  // namespace tallywalk
