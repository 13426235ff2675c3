#pragma once

#include "cli/program.h"

namespace muster {

// One for each subcommand, defined in the file of its name and listed in main.cc.
Command AgentCommand();
Command RunCommand();
Command ConfigCommand();
Command SimulateCommand();
Command ExplainCommand();
Command TryCommand();
Command JobsCommand();
Command DrainCommand();
Command QueuesCommand();
Command GpusCommand();
Command UsageCommand();
// Describes `commands`, which must outlive it.
Command CompletionCommand(const std::vector<Command>& commands);

}  // namespace muster
