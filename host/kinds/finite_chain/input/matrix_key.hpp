// Reads the matrix that a key of a study gives: as a file's name, a list of rows, or a table.
#pragma once

#include <vector>

#include "host/io/study_reader.hpp"
#include "tallywalk/transition_matrix.hpp"

namespace tallywalk {

/// Reads a list of numbers, of texts such as "25%" or "1/3", or of formulas in the parameters.
std::vector<double> read_numbers(const StudyReader& reader, const Value& list);

/// Reads the matrix in `value`, with the study's `current_state`.
TransitionMatrix read_transition_matrix(StudyReader& reader, const Value& value);

}  // namespace tallywalk
