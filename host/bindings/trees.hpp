// Studies and results as trees of values, without a detour through text.
#pragma once

#include "host/io/json_fwd.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

/// Makes a study of `values`, which hold what TOML would give. Paths are relative to the working
/// directory.
StudyFile study_from_tree(Json values, const std::vector<std::string>& overrides);

/// The tree that `report.json()` prints. The points of a sweep are held as text, and are read back.
Json tree_of(const Report& report);

}  // namespace tallywalk
