#include "host/cli/commands.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>

#include "host/cli/progress_bar.hpp"
#include "host/io/listings.hpp"
#include "host/io/samplers/io.hpp"
#include "tallywalk/tallywalk.hpp"

namespace tallywalk::cli {
namespace {

volatile std::sig_atomic_t stop_requested = 0;

/// A second signal ends the program at once.
void request_stop(int signal) {
  stop_requested = 1;
  std::signal(signal, SIG_DFL);
}

StudyFile open_study(const Arguments& arguments, bool sampled) {
  StudyFile study = StudyFile::load(arguments.file, arguments.overrides);
  if (!arguments.out.empty() && !arguments.overwrite) {
    study.check_folder(arguments.out, sampled);
  }
  return study;
}

Report run_with_progress(const StudyFile& study, Options options) {
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  ProgressBar bar;
  options.progress = [&](const Progress& progress) {
    bar.show(progress);
    return stop_requested == 0;
  };
  return study.run(options);
}

Status present(const Report& report, const Arguments& arguments) {
  const Outcome& result = outcome(report.result());
  for (const std::string& note : result.notes) {
    fmt::print(stderr, "note: {}\n", note);
  }
  print(arguments.json ? report.json() : report.summary());
  if (!arguments.out.empty()) {
    report.write(arguments.out);
  }
  return result.verdict && result.verdict->status == Verdict::Status::disagrees ? disagrees : done;
}

}  // namespace

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw RunError("cannot write to standard output");
  }
}

Status run_study(const Arguments& arguments) {
  return present(run_with_progress(open_study(arguments, true), arguments.options), arguments);
}

Status solve_study(const Arguments& arguments) {
  return present(open_study(arguments, false).exact(), arguments);
}

Status diagnose_draws(const Arguments& arguments) {
  const Draws draws = read_draws(arguments.file);
  const Diagnostics found = diagnose(draws, arguments.superchains);
  for (const std::string& note : found.notes) {
    fmt::print(stderr, "note: {}\n", note);
  }
  print(arguments.json ? diagnostics_json(draws, found) : diagnostics_summary(draws, found));
  return done;
}

Status list_models(const Arguments& arguments) {
  print(models_listing(arguments.json));
  return done;
}

Status list_devices(const Arguments& arguments) {
  print(devices_listing(arguments.json));
  return done;
}

}  // namespace tallywalk::cli
