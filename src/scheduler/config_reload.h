#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "model/settings.h"
#include "scheduler/file_watch.h"
#include "scheduler/metrics.h"

namespace muster {

struct ConfigFile {
  std::string path;
  std::string text;  // What is in force.
  // The settings that a text gives, once flags have had their say. Throws InputError.
  std::function<Settings(std::string_view text)> parse;
};

// Hands over new settings whenever the file changes to something valid, and logs why when it does not.
class ConfigReload {
 public:
  ConfigReload(EventLoop& loop, ConfigFile file, SchedulerMetrics& metrics, std::function<void(Settings)> apply);

 private:
  void Reload(bool signalled);

  ConfigFile file_;
  SchedulerMetrics& metrics_;
  const std::function<void(Settings)> apply_;
  bool valid_ = true;
  FileWatch watch_;
};

}  // namespace muster
