// Finds the named columns in a table. `read_data_table` does the same for a file.
#pragma once

#include "host/io/table.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Returns the named columns, without titles above the header or remarks below the last number.
DataTable data_table(Table source);

}  // namespace tallywalk
