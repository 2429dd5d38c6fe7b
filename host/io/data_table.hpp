// Finds the named columns in a table. `read_data_table` is this on a file.
#pragma once

#include "host/io/table.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Skips titles above the header and remarks below the last number.
DataTable data_table(const Table& table);

}  // namespace tallywalk
