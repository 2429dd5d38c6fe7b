#include "host/cli/commands.hpp"

int main(int argc, char** argv) {
  return tallywalk::cli::execute(argc, argv, nullptr);
}
