// Runs the command line as a user does.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace tallywalk {

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// Gives each test a folder of its own, in which commands run.
class ProgramTest : public testing::Test {
 protected:
  struct Ended {
    int status;
    std::string out;
    std::string err;
  };

  ProgramTest() {
    std::string pattern = std::filesystem::temp_directory_path() / "tallywalk-XXXXXX";
    folder = mkdtemp(pattern.data());
  }
  ~ProgramTest() override { std::filesystem::remove_all(folder); }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name) << text;
  }

  /// Runs a shell command, with the built programs on its path.
  Ended shell(const std::string& command) const {
    const char* program = std::getenv("TALLYWALK_PROGRAM");
    const auto programs =
        std::filesystem::absolute(program != nullptr ? program : "build/tallywalk").parent_path();
    const std::string line = "cd '" + folder.string() + "' && PATH='" + programs.string() +
                             "':$PATH && (" + command + ") >.out 2>.err";
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), contents(folder / ".out"), contents(folder / ".err")};
  }

  std::filesystem::path folder;
};

}  // namespace tallywalk
