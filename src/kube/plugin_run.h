#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "kube/cluster_config.h"
#include "kube/event_loop.h"

namespace muster {

// One run of an exec plugin, which does not block the loop. Destroying it ends the process.
class PluginRun {
 public:
  // Called from the loop with the standard output, or why there is none. It may destroy the run.
  using Done = std::function<void(const std::string& output, const std::string& error)>;

  PluginRun(EventLoop& loop, const ExecPlugin& plugin, Done done);
  PluginRun(const PluginRun&) = delete;
  PluginRun& operator=(const PluginRun&) = delete;
  ~PluginRun();

 private:
  int Spawn(bool interactive);
  void ReadOutput();
  void AwaitExit();
  void Finish(const std::string& failure);

  EventLoop& loop_;
  const ExecPlugin& plugin_;
  Done done_;
  pid_t pid_ = -1;
  int output_fd_ = -1;
  std::string output_;
  Timer deadline_;
  Timer next_step_;
};

}  // namespace muster
