#include "objects/config.h"

#include <fmt/format.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "objects/workloads/described_kinds.h"

namespace muster {

Command ConfigCommand() {
  struct Options {
    std::string action;
    std::string file;
  };
  const auto options = std::make_shared<Options>();
  Command command{.name = "config", .summary = "Check a config file", .run = [options] {
                    // All that `muster run` does with the file as it starts.
                    DescribeKinds(ReadSettings(options->file).kinds);
                    fmt::print("{} is valid\n", options->file);
                    return kExitSuccess;
                  }};
  command.flags.Add("ACTION", options->action, "What to do").OneOf({"check"}).Required();
  command.flags.Add("FILE", options->file, "The config file, or - for standard input").ValueName("").Required();
  return command;
}

}  // namespace muster
