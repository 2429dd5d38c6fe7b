// Reads the command line, and turns errors into messages and exit statuses.
#include <CLI/CLI.hpp>

#include "host/cli/commands.hpp"
#include "tallywalk/errors.hpp"
#include "version.hpp"

namespace tallywalk::cli {
namespace {

class CommandLine {
 public:
  explicit CommandLine(Communicator* ranks) : arguments_{.ranks = ranks} {
    app_.set_version_flag("--version", std::string("tallywalk ") + project_version);
    app_.require_subcommand(1);
    add_shard_option(add_study_options(
        add("run", "Sample a study, and compare it with the exact reference", run_study)));
    add_study_options(add("exact", "Compute a study's exact reference alone", solve_study));
    add_diagnose_options(
        add("diagnose", "Compute R-hat and ESS of anyone's draws", diagnose_draws));
    add_device_options(add("merge", "Join a folder's finished shards into one result", merge_study))
        ->add_option("folder", arguments_.out, "The folder that the shards were run into")
        ->required();
    add("models", "List the built-in birth-death models and reaction networks", list_models);
    add("devices", "List the processors that were found", list_devices);
  }

  Status execute(int count, const char* const* words) {
    const bool is_root = rank_info_of(arguments_.ranks).rank == 0;
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return (is_root ? app_.exit(error) : error.get_exit_code()) == 0 ? done : bad_input;
    }
    const bool is_shared = command_ == run_study || command_ == solve_study;
    return is_root || is_shared ? command_(arguments_) : done;
  }

 private:
  using Command = Status (*)(const Arguments&);

  CLI::App* add(const std::string& name, const std::string& purpose, Command command) {
    CLI::App* added = app_.add_subcommand(name, purpose);
    added->add_flag("--json", arguments_.json, "Print JSON instead of a summary for people");
    return added->callback([this, command] { command_ = command; });
  }

  void add_diagnose_options(CLI::App* command) {
    command
        ->add_option("draws", arguments_.draws,
                     "CSV files with one chain or more each: CmdStan's, or wide or long tables")
        ->required();
    command
        ->add_option("--superchains", arguments_.superchains,
                     "For nested R-hat: how many equal runs of chains each share a start")
        ->check(CLI::PositiveNumber);
  }

  CLI::App* add_study_options(CLI::App* command) {
    command->add_option("study", arguments_.file, "The study, a TOML file")->required();
    command->add_option("--set", arguments_.overrides, "Override a key: --set parameters.mu=0.5")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    CLI::Option* out =
        command->add_option("--out", arguments_.out, "Also write the results to this folder")
            ->type_name("DIR");
    command->add_flag("--overwrite", arguments_.overwrite, "Replace another study's results there")
        ->needs(out);
    return add_device_options(command);
  }

  void add_shard_option(CLI::App* command) {
    command
        ->add_option_function<std::pair<std::uint64_t, std::uint64_t>>(
            "--shard", [this](const auto& part) { arguments_.shard = {part.first, part.second}; },
            "Do part I of K, from 0, for a later merge")
        ->delimiter('/')
        ->type_name("I/K")
        ->needs("--out");
  }

  CLI::App* add_device_options(CLI::App* command) {
    command
        ->add_option_function<std::string>(
            "--backend",
            [this](const std::string& name) { arguments_.options.backend = backends_.at(name); },
            "Where to sample; auto takes the GPUs if there are any")
        ->transform(CLI::IsMember(backends_, CLI::ignore_case));
    command->add_option("--threads", arguments_.options.threads, "CPU threads; the default is all")
        ->check(CLI::PositiveNumber);
    return command;
  }

  const std::map<std::string, Backend> backends_ = {
      {"auto", Backend::automatic}, {"cpu", Backend::cpu}, {"cuda", Backend::cuda}};
  CLI::App app_{"Monte Carlo for birth-death processes and Markov chains", "tallywalk"};
  Arguments arguments_;
  Command command_ = nullptr;
};

}  // namespace

Status execute(int count, const char* const* words, Communicator* ranks) {
  const auto fail = [&](const char* message, Status status) {
    if (rank_info_of(ranks).rank == 0) {
      print_message(std::string("error: ") + message);
    }
    return status;
  };
  try {
    return CommandLine(ranks).execute(count, words);
  } catch (const InputError& error) {
    return fail(error.what(), bad_input);
  } catch (const Cancelled& error) {
    return fail(error.what(), interrupted);
  } catch (const std::bad_alloc&) {
    return fail("there is not enough memory", failed);
  } catch (const std::exception& error) {
    return fail(error.what(), failed);
  }
}

}  // namespace tallywalk::cli
