// Reads files of draws, and joins their chains.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/base/wording.hpp"
#include "host/io/data_table.hpp"
#include "host/io/draws_table.hpp"
#include "host/io/text_file.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// Removes the first line from `text`, and returns it with the ends of lines that follow it.
std::string_view take_line(std::string_view& text) {
  const auto is_line_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  const std::string_view line(
      text.begin(),
      std::find_if_not(std::ranges::find_if(text, is_line_end), text.end(), is_line_end));
  text.remove_prefix(line.size());
  return line;
}

/// A spreadsheet's #DIV/0! is no comment.
bool is_stan_comment(std::string_view line) {
  return line.starts_with('#') && (line.size() == 1 || line[1] <= ' ');
}

/// CmdStan and RStan write their settings as comments above the header, as in "#  thin = 1".
class StanSettings {
 public:
  explicit StanSettings(std::string_view text) {
    while (text.starts_with('#')) {
      std::string line(take_line(text).substr(1, 200));
      std::erase_if(line, [](unsigned char letter) { return letter <= ' '; });
      if (const std::size_t sign = line.find('='); sign != std::string::npos) {
        values_.try_emplace(line.substr(0, sign), line.substr(sign + 1, line.find('(') - sign - 1));
      }
    }
    is_stan_ =
        values_.contains("stan_version_major") || (!values_.empty() && text.starts_with("lp__"));
  }

  bool is_stan() const { return is_stan_; }
  std::string text(const std::string& name, const std::string& fallback) const {
    const auto found = values_.find(name);
    return found == values_.end() ? fallback : found->second;
  }

  /// Returns the number of warm-up draws that the settings say were saved.
  std::size_t saved_warmup() const {
    const std::string saved = text("save_warmup", "0");
    if ((saved != "1" && saved != "true") || text("algorithm", "hmc") == "fixed_param") {
      return 0;
    }
    const double warmup = parse_number(text("num_warmup", text("warmup", "0"))).value_or(0);
    const double thin = parse_number(text("thin", "1")).value_or(1);
    return static_cast<std::size_t>(std::ceil(std::clamp(warmup, 0.0, 1e15) / std::max(thin, 1.0)));
  }

 private:
  std::unordered_map<std::string, std::string> values_;
  bool is_stan_ = false;
};

/// Returns Stan's output with its comments and warm-up draws blanked, so that lines keep their
/// numbers. Where Stan marked the end of the warm-up, the mark outweighs the settings.
std::string without_stan_comments(std::string_view text, std::size_t& warmup) {
  const std::size_t mark = text.find("# Adaptation terminated");
  const char* const end_of_warmup = mark == std::string_view::npos ? nullptr : &text[mark];
  const std::size_t by_settings = std::exchange(warmup, 0);
  std::string kept;
  kept.reserve(text.size());
  for (bool has_header = false; !text.empty();) {
    const std::string_view line = take_line(text);
    const bool is_row =
        !is_stan_comment(line) && line.find_first_not_of("\r\n") != std::string_view::npos;
    const bool is_warmup =
        is_row && has_header &&
        (end_of_warmup != nullptr ? line.data() < end_of_warmup : warmup < by_settings);
    warmup += is_warmup ? 1 : 0;
    has_header |= is_row;
    kept += is_row && !is_warmup ? line : line.substr(line.find_last_not_of("\r\n") + 1);
  }
  return kept;
}

DataTable columns_of_draws(Table table) {
  const DataRows rows = find_data_rows(table);
  return named_columns(std::move(table), rows);
}

/// Adds the number of Stan's saved warm-up draws, which are left out, to `warmup`.
ReadDraws read_one_file(const std::filesystem::path& path, std::size_t& warmup) {
  std::string text = read_text_file(path, max_table_bytes);
  const StanSettings stan(text);
  if (!stan.is_stan()) {
    Table table(text, path);
    std::string().swap(text);
    return arrange_draws(columns_of_draws(std::move(table)), true);
  }
  if (const std::string method = stan.text("method", "sample");
      method != "sample" && method != "generate_quantities") {
    fail_in_file(path, 0, fmt::format("Stan's method {} gives no Markov chain", shortened(method)),
                 "diagnose the output of the method sample");
  }
  std::size_t skipped = stan.saved_warmup();
  text = without_stan_comments(text, skipped);
  warmup += skipped;
  return arrange_draws(columns_of_draws(Table(text, path)), false);
}

/// Appends the chains of `more`, whose variables may come in another order.
void append_chains(Draws& draws, const std::string& first_file, const Draws& more,
                   const std::string& file) {
  if (more.length != draws.length) {
    fail_in_file(file, 0,
                 fmt::format("its chains have {} draws, but those of {} have {}", more.length,
                             first_file, draws.length),
                 "cut the chains to one length, or wait until the sampler has finished");
  }
  std::unordered_map<std::string, std::size_t> unmatched;
  for (std::size_t k = 0; k < more.variables.size(); ++k) {
    unmatched.emplace(more.variables[k], k);
  }
  const auto refuse = [&](const std::string& variable) {
    fail_in_file(file, 0,
                 fmt::format("only one of this file and {} has the variable {}", first_file,
                             shortened(variable)),
                 "give the files of one run, with the same columns");
  };
  for (std::size_t k = 0; k < draws.variables.size(); ++k) {
    const auto match = unmatched.extract(draws.variables[k]);
    if (!match) {
      refuse(draws.variables[k]);
    }
    const std::vector<double>& values = more.values[match.mapped()];
    draws.values[k].insert(draws.values[k].end(), values.begin(), values.end());
  }
  if (!unmatched.empty()) {
    refuse(unmatched.begin()->first);
  }
  draws.chains += more.chains;
}

}  // namespace

Draws read_draws(const std::filesystem::path& path) {
  const FloatingPointScope scope;
  return read_draws({&path, 1});
}

Draws read_draws(std::span<const std::filesystem::path> paths) {
  const FloatingPointScope scope;
  if (paths.empty()) {
    throw InputError("there is no file of draws");
  }
  std::size_t warmup = 0;
  ReadDraws all = read_one_file(paths[0], warmup);
  for (std::size_t k = 1; k < paths.size(); ++k) {
    // A chain agrees with its own copy, so R-hat would pass for no reason.
    if (std::ranges::any_of(paths.first(k), [&](const std::filesystem::path& earlier) {
          std::error_code ignored;
          return std::filesystem::equivalent(earlier, paths[k], ignored);
        })) {
      fail_in_file(paths[k], 0, "the file is given twice", "give each chain once");
    }
    const ReadDraws more = read_one_file(paths[k], warmup);
    append_chains(all.draws, paths[0], more.draws, paths[k]);
    all.divergences += more.divergences;
  }
  if (warmup > 0) {
    all.draws.notes.push_back(fmt::format("Stan's warm-up draws are left out: {} in all.", warmup));
  }
  return with_notes(std::move(all));
}

}  // namespace tallywalk
