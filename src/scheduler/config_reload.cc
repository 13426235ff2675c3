#include "scheduler/config_reload.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "formats/document.h"

namespace muster {

ConfigReload::ConfigReload(EventLoop& loop, ConfigFile file, SchedulerMetrics& metrics,
                           std::function<void(Settings)> apply)
    : file_(std::move(file)),
      metrics_(metrics),
      apply_(std::move(apply)),
      watch_(loop, file_.path, [this](bool signalled) { Reload(signalled); }) {
  Reload(/*signalled=*/false);  // It may have changed before the watch began.
}

void ConfigReload::Reload(bool signalled) {
  try {
    std::string text = ReadTextFile(file_.path);
    if (text == file_.text && valid_ && !signalled) return;
    apply_(file_.parse(text));
    file_.text = std::move(text);
    valid_ = true;
    spdlog::info("reloaded {}", file_.path);
  } catch (const InputError& error) {
    valid_ = false;
    spdlog::error("the previous configuration stays in force: {}", error.what());
  }
  metrics_.SetConfigValid(valid_);
}

}  // namespace muster
