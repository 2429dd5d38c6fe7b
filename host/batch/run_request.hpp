// Runs a study file: alone or across ranks, whole or one shard, with or without a folder.
#pragma once

#include "host/schedule/communicator.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

struct RunRequest {
  /// If this is false, only the references are computed.
  bool sampled = true;
  Options options = {};
  Batch batch = {};
  std::optional<Shard> shard = {};
  Communicator* ranks = nullptr;
  /// Gets the notes of a shard, which has no report to carry them.
  std::function<void(const std::string& note)> on_shard_note = {};
};

/// Runs the study. Only rank 0 gets a report, and a shard gives none.
std::optional<Report> execute(const std::shared_ptr<const StudySource>& source, RunRequest request);

}  // namespace tallywalk
