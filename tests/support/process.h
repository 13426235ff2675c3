#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace muster {

struct ProcessOptions {
  // Standard output and error are appended to this. Empty shares this process's terminal, Ctrl-C included.
  std::filesystem::path log;
  std::vector<std::string> environment;  // `NAME=value`, added to this process's.
};

// A child process. It ends with this object, and with the thread that started it however that ends.
class Process {
 public:
  // `command[0]` is a path, or a name on PATH. If it cannot be run, the child exits with 127.
  Process(const std::vector<std::string>& command, ProcessOptions options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Kill(); }

  void Signal(int signal);
  // SIGKILL, then waits.
  void Kill();
  // SIGTERM, then waits.
  int Stop();
  // The exit status, or 128 plus the signal that ended it.
  int Wait();
  bool Running();

  // Of its log file, which names the program.
  std::string name() const { return log_.stem(); }
  std::string Log() const;
  std::string LogTail(size_t lines = 60) const;

  // These two require: Running().
  std::chrono::duration<double> CpuTime() const;
  int64_t PeakMemoryBytes() const;

 private:
  void Reap(int flags);

  std::filesystem::path log_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

// A new folder, in memory where there is room. It is removed with this object, or when this process is killed.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  // Writes a file in the folder and returns its path.
  std::string Write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
  pid_t janitor_ = -1;
  int lifeline_ = -1;
};

struct CommandResult {
  int status = 0;
  std::string output;  // Standard output and error.
};
CommandResult RunCommand(const std::vector<std::string>& command, std::vector<std::string> environment = {});

// The path of a program that was built beside this one, such as `muster`.
std::string BuiltProgram(const std::string& name);

// A loopback port that nothing uses, and that the kernel gives to nobody else for the next minute.
int FreePort();

}  // namespace muster
