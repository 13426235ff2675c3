#include <vector>

#include "cli/commands.h"

int main(int argc, char** argv) {
  std::vector<muster::Command> commands;
  return muster::RunProgram(argc, argv, commands);
}
