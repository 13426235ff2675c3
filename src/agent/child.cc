#include "agent/child.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <system_error>

namespace muster {
namespace {

constexpr size_t kMostOutput = size_t{8} << 20;

std::vector<char*> CStrings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentWith(const std::vector<std::string>& added) {
  std::vector<std::string> all = added;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view name(*entry, std::string_view(*entry).find('=') + 1);
    if (std::ranges::none_of(added, [&](const std::string& a) { return a.starts_with(name); }))
      all.emplace_back(*entry);
  }
  return all;
}

}  // namespace

Child::Child(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t no_signals;
  sigemptyset(&no_signals);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  int error = posix_spawnp(&pid_, command.at(0).c_str(), &actions, &attributes, CStrings(command).data(),
                           CStrings(EnvironmentWith(environment)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  }
  pipe_ = ends[0];
}

Child::~Child() {
  Kill();
  if (pipe_ >= 0) close(pipe_);
}

void Child::Kill() {
  if (status_) return;
  kill(-pid_, SIGKILL);
  Wait(std::chrono::seconds(1));
}

std::optional<int> Child::Wait(Duration patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!status_) {
    // Not reaped yet, so that its id still names the group while we end whatever it left behind.
    siginfo_t ended{};
    if (waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
      status_ = ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
    }
    auto left = std::chrono::duration_cast<Duration>(deadline - std::chrono::steady_clock::now());
    Collect(status_ ? Duration{} : std::clamp(left, Duration{}, Duration{pipe_ < 0 ? 2 : 100}));
    if (left <= Duration{}) break;
  }
  return status_;
}

void Child::Collect(Duration patience) {
  pollfd waiting = {.fd = pipe_, .events = POLLIN};
  std::array<char, 1 << 16> buffer;
  int wait = static_cast<int>(patience.count());
  for (size_t taken = 0; taken < kMostOutput && poll(&waiting, 1, wait) > 0; wait = 0) {
    ssize_t count = read(pipe_, buffer.data(), buffer.size());
    if (count <= 0) {
      close(pipe_);
      pipe_ = -1;
      return;
    }
    taken += count;
    output_.append(buffer.data(), count);
    if (output_.size() > kMostOutput) output_.erase(0, kMostOutput / 2);
  }
}

}  // namespace muster
