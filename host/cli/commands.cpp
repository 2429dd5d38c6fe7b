#include "host/cli/commands.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "host/batch/devices_listing.hpp"
#include "host/batch/run_request.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/kinds/birth_death/output/listing.hpp"
#include "host/kinds/mcmc/io.hpp"
#include "host/kinds/reactions/output/listing.hpp"
#include "tallywalk/tallywalk.hpp"

namespace tallywalk::cli {
namespace {

volatile std::sig_atomic_t stop_requested = 0;
volatile std::sig_atomic_t grace_seconds = 0;

void exit_at_once(int /*signal*/) {
  constexpr std::string_view message = "error: interrupted\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(interrupted);
}

/// Asks the run to stop. An alarm ends it if it does not, as inside a library's long routine.
void request_stop(int /*signal*/) {
  if (stop_requested == 0) {
    stop_requested = 1;
    alarm(grace_seconds);
  }
}

/// Shows progress while `action` runs, and lets SIGINT and SIGTERM cancel it.
template <class Action>
auto run_interruptibly(const Arguments& arguments, Action action) {
  // A run with a checkpoint gets longer, so that its last save reaches the disk.
  grace_seconds = arguments.out.empty() ? 1 : 5;
  std::signal(SIGALRM, exit_at_once);
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  // A file over the size limit then fails like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  ProgressBar bar;
  Options options = arguments.options;
  options.progress = [&](const Progress& progress) {
    if (progress.total > 0 && rank_info_of(arguments.ranks).rank == 0) {
      bar.show(progress);
    }
    return stop_requested == 0;
  };
  return action(options);
}

void check_output(bool succeeded) {
  if (!succeeded) {
    throw RunError("cannot write to standard output");
  }
}

void print_buffered(std::string_view text) {
  check_output(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void print_note(const std::string& note) {
  print_message("note: " + note);
}

Status present(const Report& report, const Arguments& arguments) {
  const Outcome& result = report.outcome();
  for (const std::string& note : result.notes) {
    print_note(note);
  }
  if (result.run && !result.run->note.empty()) {
    print_note(result.run->note);
  }
  if (arguments.json) {
    report.json(print_buffered);
  }
  print(arguments.json ? "" : report.summary());
  if (const SweepOutcome* sweep = report.sweep(); sweep != nullptr && sweep->failed > 0) {
    for (const std::string& failure : sweep->failures) {
      print_message("error: " + failure);
    }
    return failed;
  }
  const bool is_refuted = result.verdict && result.verdict->status == Verdict::Status::disagrees;
  return is_refuted || result.is_unreliable ? disagrees : done;
}

Status execute_study(const Arguments& arguments, bool sampled) {
  std::optional<StudyFile> study;
  run_collectively(arguments.ranks,
                   [&] { study = StudyFile::load(arguments.file, arguments.overrides); });
  const Batch batch{.folder = arguments.out,
                    .overwrite = arguments.overwrite,
                    .detail = arguments.json ? Detail::json : Detail::summary};
  const std::optional<Report> report = run_interruptibly(arguments, [&](const Options& options) {
    return execute(study->source(),
                   {sampled, options, batch, arguments.shard, arguments.ranks, print_note});
  });
  if (const auto& shard = arguments.shard; shard && rank_info_of(arguments.ranks).rank == 0) {
    print(arguments.json
              ? fmt::format("{{\"shard\":{},\"shards\":{}}}\n", shard->index, shard->count)
              : fmt::format("Shard {}/{} is done. When all are, run: tallywalk merge {}\n",
                            shard->index, shard->count, arguments.out));
  }
  return report ? present(*report, arguments) : done;
}

}  // namespace

void print(std::string_view text) {
  print_buffered(text);
  check_output(std::fflush(stdout) == 0);
}

void print_message(const std::string& line) {
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  std::fputs((line + "\n").c_str(), stderr);
  std::signal(SIGPIPE, handler);
}

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) == -1) {
      // This takes the lowest free number. Being read-only, it still fails every write.
      open("/dev/null", O_RDONLY);
    }
  }
}

Status run_study(const Arguments& arguments) {
  return execute_study(arguments, true);
}

Status solve_study(const Arguments& arguments) {
  return execute_study(arguments, false);
}

Status merge_study(const Arguments& arguments) {
  const auto merge = [&](const Options& options) { return merge_shards(arguments.out, options); };
  return present(run_interruptibly(arguments, merge), arguments);
}

Status diagnose_draws(const Arguments& arguments) {
  const Draws draws = read_draws(arguments.draws);
  const Diagnostics found = diagnose(draws, arguments.superchains);
  for (const std::string& note : found.notes) {
    print_note(note);
  }
  print(arguments.json ? diagnostics_json(draws, found) : diagnostics_summary(draws, found));
  return done;
}

Status list_models(const Arguments& arguments) {
  print(models_listing(arguments.json) + (arguments.json ? "" : networks_listing()));
  return done;
}

Status list_devices(const Arguments& arguments) {
  print(devices_listing(arguments.json));
  return done;
}

}  // namespace tallywalk::cli
