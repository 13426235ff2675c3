#pragma once

#include <string>

#include "cli/flags.h"

namespace muster {

// `--log-level` and `--log-format`, for the commands that keep running.
struct LogFlags {
  std::string level = "info";
  std::string format = "text";

  void AddTo(Flags& flags);
  // Sends spdlog's default logger to stderr, one line for each message whatever it contains.
  void Apply() const;
};

}  // namespace muster
