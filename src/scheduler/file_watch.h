#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <utility>

#include "kube/event_loop.h"

namespace muster {

// Says when a file may have changed: it was written, replaced, or a link on the way to it was, as when the kubelet
// updates a ConfigMap. SIGHUP counts too. Costs nothing while nothing happens. One in a process; loop thread only.
class FileWatch {
 public:
  FileWatch(EventLoop& loop, const std::filesystem::path& path, std::function<void(bool signalled)> changed);
  FileWatch(const FileWatch&) = delete;
  FileWatch& operator=(const FileWatch&) = delete;
  ~FileWatch();

 private:
  void Arm();
  void WatchEntry(const std::filesystem::path& entry);
  void ReadEvents();
  void Report(bool signalled);

  EventLoop& loop_;
  const std::filesystem::path path_;
  const std::function<void(bool signalled)> changed_;
  const int inotify_fd_;
  const int hangup_fd_;
  std::set<std::pair<int, std::string>> entries_;  // Watch descriptors of folders, each with a name in it.
  Timer settle_;
};

}  // namespace muster
