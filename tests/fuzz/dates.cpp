#include "host/io/dates.hpp"

#include "host/io/data_table.hpp"
#include "tests/fuzz/target.hpp"

void tallywalk::fuzz(std::string_view bytes) {
  if (const auto days = parse_date(bytes)) {
    format_date(*days);
  }
  const DataTable table = data_table(Table(bytes, "dates.csv"));
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    try_to([&] { read_dates(table, column); });
  }
}
