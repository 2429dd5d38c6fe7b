#include "tallywalk/study_file.hpp"

#include <fmt/format.h>

#include <fstream>

#include "host/io/json.hpp"
#include "host/io/kinds.hpp"
#include "host/io/text_file.hpp"

namespace tallywalk {
namespace {

std::shared_ptr<StudyDocument> make_document(const std::string& text,
                                             const std::filesystem::path& path,
                                             const std::vector<std::string>& overrides) {
  auto document = std::make_shared<StudyDocument>(text, path);
  for (const std::string& assignment : overrides) {
    document->set(assignment);
  }
  return document;
}

/// A study as read from a document, which now has its defaults.
struct Understood {
  Understood(const StudyDocument& written, bool sampled)
      : document(std::make_shared<StudyDocument>(written)) {
    document->forget_inputs();
    std::vector<std::string> names;
    for (const Kind& kind : kinds) {
      names.emplace_back(kind.name);
    }
    StudyReader reader(*document, sampled);
    study = kinds[reader.require("kind", R"("birth-death")").choice(names)].read(reader);
    notes = reader.review_parameters();
  }

  Report report(Result result) const {
    std::vector<std::string>& all = outcome(result).notes;
    all.insert(all.begin(), notes.begin(), notes.end());
    return {std::move(result), document};
  }

  std::shared_ptr<StudyDocument> document;
  Study study;
  std::vector<std::string> notes;
};

}  // namespace

StudyFile::StudyFile(std::shared_ptr<const StudyDocument> document)
    : document_(std::move(document)) {}

StudyFile StudyFile::load(const std::filesystem::path& path,
                          const std::vector<std::string>& overrides) {
  return StudyFile(make_document(read_text_file(path, max_study_bytes), path, overrides));
}

StudyFile StudyFile::parse(const std::string& text, const std::vector<std::string>& overrides) {
  return StudyFile(make_document(text, "study", overrides));
}

Report StudyFile::run(const Options& options) const {
  return document_->locating_errors([&] {
    const Understood understood(*document_, true);
    return understood.report(tallywalk::run(understood.study, options));
  });
}

Report StudyFile::exact() const {
  return document_->locating_errors([&] {
    const Understood understood(*document_, false);
    return understood.report(tallywalk::exact(understood.study));
  });
}

void StudyFile::check_folder(const std::filesystem::path& folder, bool sampled) const {
  const auto ours = document_->locating_errors([&] { return Understood(*document_, sampled); });
  if (std::ifstream file(folder / "result.json"); file) {
    const auto theirs = nlohmann::json::parse(file, nullptr, false);
    if (!theirs.contains("study") || (theirs.contains("run") && !sampled) ||
        theirs["study"] != nlohmann::json::parse(json_text(ours.document->values()))) {
      throw InputError(fmt::format("{} holds another study's results", folder.string()), "",
                       "choose another folder, or pass --overwrite to replace them");
    }
  }
  make_folder(folder);
}

}  // namespace tallywalk
