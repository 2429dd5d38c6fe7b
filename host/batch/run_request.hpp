// Runs a study file: alone or across ranks, whole or one shard, with or without a folder.
#pragma once

#include "host/schedule/communicator.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

struct RunRequest {
  /// If not, the references alone are computed.
  bool sampled = true;
  Options options = {};
  Batch batch = {};
  std::optional<Shard> shard = {};
  Communicator* ranks = nullptr;
};

/// A shard has no report, and neither have the ranks after 0.
std::optional<Report> execute(const std::shared_ptr<const StudySource>& source, RunRequest request);

}  // namespace tallywalk
