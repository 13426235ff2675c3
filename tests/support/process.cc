#include "tests/support/process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace muster {
namespace {

int CheckCall(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::vector<char*> CStrings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> WithInherited(std::vector<std::string> environment) {
  const auto added = environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('=') + 1);
    bool replaced = false;
    for (const std::string& other : added) replaced = replaced || other.starts_with(name);
    if (!replaced) environment.emplace_back(setting);
  }
  return environment;
}

std::filesystem::path TempRoot() {
  // Containers often have a /dev/shm too small for etcd.
  constexpr uintmax_t kRoomNeeded = uintmax_t{3} << 30;
  std::error_code error;
  const auto space = std::filesystem::space("/dev/shm", error);
  const bool usable = !error && space.available >= kRoomNeeded && access("/dev/shm", W_OK) == 0;
  return usable ? "/dev/shm" : std::filesystem::temp_directory_path();
}

}  // namespace

Process::Process(const std::vector<std::string>& command, ProcessOptions options) : log_(std::move(options.log)) {
  // Everything is allocated before the fork, as another thread may hold the allocator's lock.
  const std::vector<std::string> environment = WithInherited(std::move(options.environment));
  const std::vector<char*> argv = CStrings(command);
  const std::vector<char*> envp = CStrings(environment);
  const int log =
      log_.empty() ? -1 : CheckCall(open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), log_.c_str());
  const pid_t parent = getpid();
  pid_ = CheckCall(fork(), "fork");
  if (pid_ > 0) {
    if (log >= 0) close(log);
    return;
  }
  // A command on the terminal gets the chance to end its own children.
  prctl(PR_SET_PDEATHSIG, log < 0 ? SIGTERM : SIGKILL);
  if (getppid() != parent) _exit(1);
  if (log >= 0) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
  }
  execvpe(argv[0], argv.data(), envp.data());
  perror(argv[0]);
  _exit(127);
}

void Process::Reap(int flags) {
  while (!status_) {
    int status = 0;
    const pid_t reaped = waitpid(pid_, &status, flags);
    if (reaped == 0) return;
    if (reaped > 0) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    } else if (errno != EINTR) {
      status_ = -1;
    }
  }
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

void Process::Kill() {
  Signal(SIGKILL);
  Wait();
}

int Process::Stop() {
  Signal(SIGTERM);
  return Wait();
}

int Process::Wait() {
  Reap(0);
  return *status_;
}

bool Process::Running() {
  Reap(WNOHANG);
  return !status_;
}

std::string Process::Log() const {
  std::ostringstream text;
  text << std::ifstream(log_).rdbuf();
  return text.str();
}

std::string Process::LogTail(size_t lines) const {
  const std::string log = Log();
  size_t start = log.size();
  for (size_t seen = 0; start > 0; --start) {
    if (log[start - 1] == '\n' && seen++ == lines) break;
  }
  return log.substr(start);
}

std::chrono::duration<double> Process::CpuTime() const {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid_, &clock) != 0) throw std::runtime_error("the process has ended");
  CheckCall(clock_gettime(clock, &time), "clock_gettime");
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

int64_t Process::PeakMemoryBytes() const {
  std::ifstream status("/proc/" + std::to_string(pid_) + "/status");
  for (std::string word; status >> word;) {
    if (int64_t kib = 0; word == "VmHWM:" && status >> kib) return kib * 1024;
  }
  throw std::runtime_error("the process has ended");
}

TempDir::TempDir() {
  std::string pattern = TempRoot() / "muster-XXXXXX";
  CheckCall(mkdtemp(pattern.data()) != nullptr ? 0 : -1, "mkdtemp");
  path_ = pattern;

  // The janitor waits for the pipe to close. It tries twice, as a dying server may still be writing.
  int ends[2];
  CheckCall(pipe2(ends, O_CLOEXEC), "pipe2");
  janitor_ = CheckCall(fork(), "fork");
  if (janitor_ == 0) {
    setsid();
    dup2(ends[0], STDIN_FILENO);
    execl("/bin/sh", "sh", "-c", R"(read -r _; rm -rf "$0" 2>/dev/null || { sleep 1; rm -rf "$0"; })", path_.c_str(),
          nullptr);
    _exit(127);
  }
  close(ends[0]);
  lifeline_ = ends[1];
}

TempDir::~TempDir() {
  close(lifeline_);
  waitpid(janitor_, nullptr, 0);
}

std::string TempDir::Write(const std::string& name, const std::string& text) const {
  std::string file = path_ / name;
  if (!(std::ofstream(file) << text << std::flush)) throw std::runtime_error("cannot write " + file);
  return file;
}

CommandResult RunCommand(const std::vector<std::string>& command, std::vector<std::string> environment) {
  const TempDir dir;
  Process process(command, {.log = dir.path() / "output", .environment = std::move(environment)});
  const int status = process.Wait();
  return {status, process.Log()};
}

std::string BuiltProgram(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

int FreePort() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int reuse = 1;
  const int listener = CheckCall(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  CheckCall(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof(reuse)), "setsockopt");
  CheckCall(bind(listener, generic, size), "bind");
  CheckCall(listen(listener, 1), "listen");
  CheckCall(getsockname(listener, generic, &size), "getsockname");
  // Closing a connection from the listening side leaves the port in TIME_WAIT. Only a server that asks for it by
  // number, with SO_REUSEADDR, can then have it.
  const int client = CheckCall(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  CheckCall(connect(client, generic, size), "connect");
  close(CheckCall(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), "accept"));
  close(client);
  close(listener);
  return ntohs(address.sin_port);
}

}  // namespace muster
