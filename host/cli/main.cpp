#include "host/cli/commands.hpp"

int main(int argc, char** argv) {
  tallywalk::cli::reserve_standard_descriptors();
  return tallywalk::cli::execute(argc, argv, nullptr);
}
