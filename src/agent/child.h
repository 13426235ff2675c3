#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "model/time.h"

namespace muster {

// A program that the agent runs, in a process group that is killed with this object. Never blocks for long: a process
// stuck in a GPU driver cannot even be killed.
class Child {
 public:
  // `command[0]` is a path or a name on PATH; `environment` holds further `NAME=value`s. Throws std::system_error.
  explicit Child(const std::vector<std::string>& command, const std::vector<std::string>& environment = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Collects output for up to `patience`. Returns the exit status, or 128 plus the signal, once it has ended.
  std::optional<int> Wait(Duration patience);
  void Kill();

  // Standard output and error; of very much, the end.
  const std::string& output() const { return output_; }

 private:
  void Collect(Duration patience);

  pid_t pid_ = -1;
  int pipe_ = -1;
  std::optional<int> status_;
  std::string output_;
};

}  // namespace muster
