#include "scheduler/file_watch.h"

#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <deque>
#include <system_error>

namespace muster {
namespace {

std::atomic<int> hangup_wake_fd = -1;

void NoteHangup(int /*signal*/) {
  const int saved = errno;
  eventfd_write(hangup_wake_fd, 1);
  errno = saved;
}

}  // namespace

FileWatch::FileWatch(EventLoop& loop, const std::filesystem::path& path, std::function<void(bool)> changed)
    : loop_(loop),
      path_(std::filesystem::absolute(path)),
      changed_(std::move(changed)),
      inotify_fd_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      hangup_fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      settle_(loop) {
  if (inotify_fd_ < 0) {
    spdlog::warn("cannot watch {}: {}; send SIGHUP after changing it", path_.string(), std::strerror(errno));
  } else {
    loop_.WatchDescriptor(inotify_fd_, {.read = true}, [this](EventLoop::Readiness) { ReadEvents(); });
  }
  loop_.WatchDescriptor(hangup_fd_, {.read = true}, [this](EventLoop::Readiness) {
    if (eventfd_t count = 0; eventfd_read(hangup_fd_, &count) == 0) Report(/*signalled=*/true);
  });
  hangup_wake_fd = hangup_fd_;
  struct sigaction action{};
  action.sa_handler = NoteHangup;
  action.sa_flags = SA_RESTART;
  sigaction(SIGHUP, &action, nullptr);
  Arm();
}

FileWatch::~FileWatch() {
  hangup_wake_fd = -1;
  for (const int fd : {inotify_fd_, hangup_fd_}) {
    loop_.ForgetDescriptor(fd);
    close(fd);
  }
}

// Follows the path as the kernel does, and watches every link on the way and the entry where it ends.
void FileWatch::Arm() {
  if (inotify_fd_ < 0) return;
  const auto before = std::exchange(entries_, {});
  int links_left = 40;
  std::filesystem::path folder;
  for (std::deque<std::filesystem::path> parts(path_.begin(), path_.end()); !parts.empty() && links_left > 0;) {
    const std::filesystem::path entry = folder / parts.front();
    parts.pop_front();
    std::error_code error;
    const std::filesystem::path target = std::filesystem::read_symlink(entry, error);
    if (!error || parts.empty() || !std::filesystem::exists(entry, error)) WatchEntry(entry);
    if (target.empty()) {
      folder = entry;
    } else {
      parts.insert(parts.begin(), target.begin(), target.end());
      --links_left;
    }
  }
  // Writes to a file that is mounted by itself show only on the file.
  entries_.emplace(inotify_add_watch(inotify_fd_, path_.c_str(), IN_CLOSE_WRITE), "");
  for (const auto& [watch, name] : before) {
    const auto kept = entries_.lower_bound({watch, ""});
    if (kept == entries_.end() || kept->first != watch) inotify_rm_watch(inotify_fd_, watch);
  }
}

void FileWatch::WatchEntry(const std::filesystem::path& entry) {
  entries_.emplace(
      inotify_add_watch(inotify_fd_, entry.parent_path().c_str(), IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE),
      entry.filename());
}

void FileWatch::ReadEvents() {
  using namespace std::chrono_literals;
  alignas(inotify_event) std::array<char, 4096> buffer;
  const ssize_t size = read(inotify_fd_, buffer.data(), buffer.size());
  for (ssize_t at = 0; at < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + at);
    at += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
    const bool concerns_us = entries_.contains({event->wd, event->len > 0 ? event->name : ""});
    if ((!concerns_us && (event->mask & IN_Q_OVERFLOW) == 0) || (event->mask & IN_IGNORED) != 0) continue;
    // A new file is empty until its writer closes it, and empty is a valid config.
    std::error_code error;
    if ((event->mask & IN_CREATE) != 0 && std::filesystem::file_size(path_, error) == 0) continue;
    settle_.Start(100ms, [this] { Report(/*signalled=*/false); });
  }
}

void FileWatch::Report(bool signalled) {
  Arm();
  changed_(signalled);
}

}  // namespace muster
