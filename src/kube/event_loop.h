#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

struct epoll_event;

namespace muster {

using SteadyClock = std::chrono::steady_clock;

// Runs timers and socket callbacks on the calling thread, and sleeps when nothing is due.
// Only Post, Stop and BusyFor may be called from another thread.
class EventLoop {
 public:
  using Task = std::function<void()>;

  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  // Runs until Stop. None of the Run functions may be called from a callback.
  void Run();
  void Stop();
  // Runs until `done`, which is asked after each round of callbacks. False if `limit` passes first.
  bool RunUntil(const std::function<bool()>& done, SteadyClock::duration limit = std::chrono::hours(24));

  // How long it is since the loop last looked at its sockets; zero while it waits for them.
  SteadyClock::duration BusyFor() const;

  // Waking up costs more than most of what the loop wakes for. With this, once it has caught up it lets `pause` pass
  // since it last woke, and so takes a stream of small messages in batches. Timers are not delayed.
  void GatherFor(SteadyClock::duration pause) { gather_for_ = pause; }

  void Post(Task task);
  // Runs `task` on the loop for each SIGINT or SIGTERM. One loop in a process may use this.
  void OnTermination(Task task);

  struct Readiness {
    bool read = false;
    bool write = false;
  };
  // Replaces any earlier interest in `fd`. The callback may be called when nothing is ready.
  void WatchDescriptor(int fd, Readiness wanted, std::function<void(Readiness)> ready);
  void ForgetDescriptor(int fd);

 private:
  friend class Timer;
  using Timers = std::map<std::pair<SteadyClock::time_point, uint64_t>, Task>;

  static constexpr SteadyClock::time_point kWaiting = SteadyClock::time_point::max();

  void RunOnce();
  int WaitForDescriptors(std::span<epoll_event> events);
  void RunDueTimers();
  void RunPosted();

  int epoll_fd_;
  int wake_fd_;
  bool stopped_ = false;
  std::atomic<SteadyClock::time_point> busy_since_ = SteadyClock::now();
  SteadyClock::duration gather_for_{};
  SteadyClock::time_point woke_;
  Timers timers_;
  uint64_t next_timer_ = 0;
  std::map<int, std::function<void(Readiness)>> descriptors_;
  Task on_termination_;
  std::mutex posted_mutex_;
  std::vector<Task> posted_;
};

// One pending call, cancelled when the timer is destroyed or started again. Its task may do either.
class Timer {
 public:
  explicit Timer(EventLoop& loop) : loop_(loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Cancel(); }

  // With no delay, the task runs once the sockets that are ready now have been served.
  void Start(SteadyClock::duration delay, EventLoop::Task task);
  void Cancel();
  bool pending() const { return key_ && loop_.timers_.contains(*key_); }

 private:
  EventLoop& loop_;
  std::optional<EventLoop::Timers::key_type> key_;
};

}  // namespace muster
