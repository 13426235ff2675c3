#include <vector>

#include "cli/commands.h"

int main(int argc, char** argv) {
  std::vector<muster::Command> commands;
  commands.push_back(muster::RunCommand());
  commands.push_back(muster::ConfigCommand());
  commands.push_back(muster::SimulateCommand());
  commands.push_back(muster::AgentCommand());
  commands.push_back(muster::JobsCommand());
  commands.push_back(muster::ExplainCommand());
  commands.push_back(muster::TryCommand());
  commands.push_back(muster::QueuesCommand());
  commands.push_back(muster::GpusCommand());
  commands.push_back(muster::UsageCommand());
  commands.push_back(muster::DrainCommand());
  commands.push_back(muster::CompletionCommand(commands));
  return muster::RunProgram(argc, argv, commands);
}
