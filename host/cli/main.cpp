// Reads the command line, and turns errors into messages and exit statuses.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "config.hpp"
#include "host/cli/commands.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", std::string("tallywalk ") + project_version);
    app_.require_subcommand(1);
    add_study_options(
        add("run", "Sample a study, and compare it with the exact reference", run_study));
    add_study_options(add("exact", "Compute a study's exact reference alone", solve_study));
    add_diagnose_options(
        add("diagnose", "Compute R-hat and ESS of anyone's draws", diagnose_draws));
    add("models", "List the built-in birth-death models", list_models);
    add("devices", "List the processors that were found", list_devices);
  }

  Status execute(int count, const char* const* words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? done : bad_input;
    }
    return command_(arguments_);
  }

 private:
  using Command = Status (*)(const Arguments&);

  CLI::App* add(const std::string& name, const std::string& purpose, Command command) {
    CLI::App* added = app_.add_subcommand(name, purpose);
    added->add_flag("--json", arguments_.json, "Print JSON instead of a summary for people");
    return added->callback([this, command] { command_ = command; });
  }

  void add_diagnose_options(CLI::App* command) {
    command->add_option("draws", arguments_.file, "A CSV file: chain, draw, then the variables")
        ->required();
    command
        ->add_option("--superchains", arguments_.superchains,
                     "For nested R-hat: how many equal runs of chains each share a start")
        ->check(CLI::PositiveNumber);
  }

  void add_study_options(CLI::App* command) {
    command->add_option("study", arguments_.file, "The study, a TOML file")->required();
    command->add_option("--set", arguments_.overrides, "Override a key: --set parameters.mu=0.5")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    CLI::Option* out =
        command->add_option("--out", arguments_.out, "Also write the results to this folder")
            ->type_name("DIR");
    command->add_flag("--overwrite", arguments_.overwrite, "Replace another study's results there")
        ->needs(out);
    command
        ->add_option_function<std::string>(
            "--backend",
            [this](const std::string& name) { arguments_.options.backend = backends_.at(name); },
            "Where to sample; auto takes the GPUs if there are any")
        ->check(CLI::IsMember(backends_));
    command->add_option("--threads", arguments_.options.threads, "CPU threads; the default is all")
        ->check(CLI::PositiveNumber);
  }

  const std::map<std::string, Backend> backends_ = {
      {"auto", Backend::automatic}, {"cpu", Backend::cpu}, {"cuda", Backend::cuda}};
  CLI::App app_{"Monte Carlo for birth-death processes and Markov chains", "tallywalk"};
  Arguments arguments_;
  Command command_ = nullptr;
};

Status fail(const char* message, Status status) {
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

}  // namespace
}  // namespace tallywalk::cli

int main(int argc, char** argv) {
  using namespace tallywalk;
  try {
    return cli::CommandLine().execute(argc, argv);
  } catch (const InputError& error) {
    return cli::fail(error.what(), cli::bad_input);
  } catch (const Cancelled& error) {
    return cli::fail(error.what(), cli::interrupted);
  } catch (const std::bad_alloc&) {
    return cli::fail("there is not enough memory", cli::failed);
  } catch (const std::exception& error) {
    return cli::fail(error.what(), cli::failed);
  }
}
