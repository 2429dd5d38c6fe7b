// Reads the two forms of a matrix file. `read_matrix` picks between them.
#pragma once

#include <string>
#include <string_view>

#include "host/io/table.hpp"
#include "tallywalk/transition_matrix.hpp"

namespace tallywalk {

/// Finds a square block of numbers, with or without labels above it and to its left.
TransitionMatrix matrix_in_table(const Table& table);

/// Reads a general or symmetric Matrix Market file, in coordinate or array form.
TransitionMatrix parse_matrix_market(std::string_view text, const std::string& file);

}  // namespace tallywalk
