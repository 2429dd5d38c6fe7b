// Runs a study file: alone or across ranks, whole or one shard, with or without a folder.
#pragma once

#include "host/run/peers.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

struct Errand {
  /// If not, the references alone are computed.
  bool sampled = true;
  Options options = {};
  Batch batch = {};
  std::optional<Shard> shard = {};
  Peers* ranks = nullptr;
};

/// A shard has no report, and neither have the ranks after 0.
std::optional<Report> carry_out(const std::shared_ptr<const StudySource>& source, Errand errand);

}  // namespace tallywalk
