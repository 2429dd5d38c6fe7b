#include "host/io/split_csv.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/spirit/home/x3.hpp>
#include <string>

namespace tallywalk {

bool split_csv(std::string_view text, CsvDialect dialect,
               const std::function<void(std::string_view)>& on_cell,
               const std::function<void()>& on_row) {
  namespace x3 = boost::spirit::x3;
  const auto on_bare = [&](auto& context) {
    const std::string_view cell(x3::_attr(context).begin(), x3::_attr(context).end());
    on_cell(dialect.trims ? cell.substr(0, cell.find_last_not_of(" \t") + 1) : cell);
  };
  const auto on_quoted = [&](auto& context) {
    const std::string cell(x3::_attr(context).begin(), x3::_attr(context).end());
    on_cell(boost::replace_all_copy(cell, "\"\"", "\""));
  };

  const auto separator = x3::lit(dialect.separator);
  const auto cell_end = separator | '\n' | '\r';
  const auto blanks = *(x3::eps(dialect.trims) >> ((x3::lit(' ') | '\t') - separator));
  const auto closing = '"' >> blanks >> &(cell_end | x3::eoi);
  const auto quoted = '"' >> x3::raw[*("\"\"" | (x3::char_ - closing))][on_quoted] >> closing;
  const auto bare = !x3::lit('"') >> x3::raw[*(x3::char_ - cell_end)][on_bare];
  const auto row = (blanks >> (bare | quoted)) % separator >> (x3::eol | x3::eoi);
  const auto rows = *(!x3::eoi >> x3::omit[row][([&](auto& /*context*/) { on_row(); })]);
  return x3::parse(text.data(), text.data() + text.size(), rows >> x3::eoi);
}

}  // namespace tallywalk
