#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/flags.h"

namespace muster {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

struct Command {
  std::string name;
  std::string summary;
  Flags flags;
  // Runs once the flags are set, and returns the exit status. It owns whatever the flags point at.
  std::function<int()> run;
  // If set, it is given the words after the program's name before `run` is called.
  std::vector<std::string>* arguments = nullptr;
};

// Runs the command that the arguments name. An exception is printed on stderr and becomes kExitBadInput if it is an
// InputError, else kExitFailure.
int RunProgram(int argc, const char* const* argv, const std::vector<Command>& commands);

}  // namespace muster
