#include "host/kinds/finite_chain/input/matrix_file.hpp"
#include "tests/fuzz/target.hpp"

void tallywalk::fuzz(std::string_view bytes) {
  parse_matrix_market(bytes, "matrix.mtx");
}
