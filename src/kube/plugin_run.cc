#include "kube/plugin_run.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <vector>

namespace muster {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> PluginEnvironment(const ExecPlugin& plugin, bool interactive) {
  boost::json::object spec{{"interactive", interactive}};
  if (!plugin.cluster_json.empty()) spec["cluster"] = boost::json::parse(plugin.cluster_json);
  const boost::json::object info{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}};

  std::vector<std::string> variables;
  const auto set = [&](const std::string& variable) {
    const std::string prefix = variable.substr(0, variable.find('=')) + '=';
    std::erase_if(variables, [&](const std::string& other) { return other.starts_with(prefix); });
    variables.push_back(variable);
  };
  for (char** variable = environ; *variable != nullptr; ++variable) set(*variable);
  std::ranges::for_each(plugin.env, set);
  set("KUBERNETES_EXEC_INFO=" + boost::json::serialize(info));
  return variables;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

PluginRun::PluginRun(EventLoop& loop, const ExecPlugin& plugin, Done done)
    : loop_(loop), plugin_(plugin), done_(std::move(done)), deadline_(loop), next_step_(loop) {
  const bool interactive = plugin.may_use_terminal && isatty(STDIN_FILENO) != 0;
  if (plugin.needs_terminal && !interactive) {
    next_step_.Start(0s, [this] { Finish("needs a terminal (interactiveMode: Always)"); });
  } else if (const int error = Spawn(interactive); error != 0) {
    next_step_.Start(0s, [this, error] {
      Finish(fmt::format("could not be run: {}. {}", std::generic_category().message(error), plugin_.install_hint));
    });
  } else {
    loop_.WatchDescriptor(output_fd_, {.read = true}, [this](EventLoop::Readiness) { ReadOutput(); });
    deadline_.Start(interactive ? 10min : 1min, [this] { Finish("did not finish in time"); });
  }
}

PluginRun::~PluginRun() {
  loop_.ForgetDescriptor(output_fd_);
  if (output_fd_ >= 0) close(output_fd_);
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
}

int PluginRun::Spawn(bool interactive) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
  output_fd_ = ends[0];
  fcntl(output_fd_, F_SETFL, O_NONBLOCK);

  std::vector<std::string> args = plugin_.args;
  args.insert(args.begin(), plugin_.command);
  std::vector<std::string> variables = PluginEnvironment(plugin_, interactive);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (!interactive) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const int error = posix_spawnp(&pid_, plugin_.command.c_str(), &actions, nullptr, NullTerminated(args).data(),
                                 NullTerminated(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) pid_ = -1;
  return error;
}

void PluginRun::ReadOutput() {
  constexpr size_t kLongestOutput = 1 << 20;
  std::array<char, 4096> buffer;
  const ssize_t size = read(output_fd_, buffer.data(), buffer.size());
  if (size > 0) {
    output_.append(buffer.data(), size);
    if (output_.size() > kLongestOutput) Finish("printed more than 1 MiB");
  } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    loop_.ForgetDescriptor(output_fd_);
    AwaitExit();
  }
}

void PluginRun::AwaitExit() {
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) == 0) return next_step_.Start(5ms, [this] { AwaitExit(); });
  pid_ = -1;
  if (WIFSIGNALED(status)) return Finish(fmt::format("was ended by signal {}", WTERMSIG(status)));
  Finish(WEXITSTATUS(status) == 0 ? "" : fmt::format("failed with exit status {}", WEXITSTATUS(status)));
}

void PluginRun::Finish(const std::string& failure) {
  const Done done = std::move(done_);
  const std::string output = std::move(output_);
  done(output, failure.empty() ? "" : fmt::format("the credential plugin {} {}", plugin_.command, failure));
}

}  // namespace muster
