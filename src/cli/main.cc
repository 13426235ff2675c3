#include <vector>

#include "cli/commands.h"

int main(int argc, char** argv) {
  std::vector<muster::Command> commands;
  commands.push_back(muster::RunCommand());
  return muster::RunProgram(argc, argv, commands);
}
