#include "host/io/data_table.hpp"
#include "host/kinds/finite_chain/input/matrix_file.hpp"
#include "tests/fuzz/target.hpp"

void tallywalk::fuzz(std::string_view bytes) {
  const Table table(bytes, "table.csv");
  try_to([&] { data_table(table); });
  matrix_in_table(table);
}
