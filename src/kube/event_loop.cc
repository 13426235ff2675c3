#include "kube/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

namespace muster {
namespace {

std::atomic<int> signal_wake_fd = -1;
std::atomic<bool> termination_signalled = false;

void NoteTermination(int /*signal*/) {
  const int saved = errno;
  termination_signalled = true;
  eventfd_write(signal_wake_fd, 1);
  errno = saved;
}

}  // namespace

EventLoop::EventLoop() : epoll_fd_(epoll_create1(EPOLL_CLOEXEC)), wake_fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (epoll_fd_ < 0 || wake_fd_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a loop");
  WatchDescriptor(wake_fd_, {.read = true}, [this](Readiness) { RunPosted(); });
}

EventLoop::~EventLoop() {
  if (on_termination_) signal_wake_fd = -1;
  close(wake_fd_);
  close(epoll_fd_);
}

void EventLoop::Run() {
  while (!stopped_) RunOnce();
  stopped_ = false;
}

void EventLoop::Stop() {
  Post([this] { stopped_ = true; });
}

bool EventLoop::RunUntil(const std::function<bool()>& done, SteadyClock::duration limit) {
  Timer deadline(*this);
  deadline.Start(limit, [] {});
  while (!done()) {
    if (!deadline.pending()) return false;
    RunOnce();
  }
  return true;
}

SteadyClock::duration EventLoop::BusyFor() const {
  const SteadyClock::time_point since = busy_since_;
  return since == kWaiting ? SteadyClock::duration::zero() : SteadyClock::now() - since;
}

void EventLoop::Post(Task task) {
  const std::lock_guard lock(posted_mutex_);
  posted_.push_back(std::move(task));
  eventfd_write(wake_fd_, 1);
}

void EventLoop::OnTermination(Task task) {
  on_termination_ = std::move(task);
  signal_wake_fd = wake_fd_;
  struct sigaction action{};
  action.sa_handler = NoteTermination;
  action.sa_flags = SA_RESTART;
  for (int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

void EventLoop::WatchDescriptor(int fd, Readiness wanted, std::function<void(Readiness)> ready) {
  descriptors_[fd] = std::move(ready);
  epoll_event event{.events = (wanted.read ? EPOLLIN : 0U) | (wanted.write ? EPOLLOUT : 0U), .data = {.fd = fd}};
  if (epoll_ctl(epoll_fd_, EPOLL_CTL_MOD, fd, &event) != 0) epoll_ctl(epoll_fd_, EPOLL_CTL_ADD, fd, &event);
}

void EventLoop::ForgetDescriptor(int fd) {
  if (descriptors_.erase(fd) > 0) epoll_ctl(epoll_fd_, EPOLL_CTL_DEL, fd, nullptr);
}

int EventLoop::WaitForDescriptors(std::span<epoll_event> events) {
  const auto wait_until = [&](SteadyClock::time_point time) {
    const int64_t left = std::chrono::ceil<std::chrono::milliseconds>(time - SteadyClock::now()).count();
    return epoll_wait(epoll_fd_, events.data(), static_cast<int>(events.size()),
                      static_cast<int>(std::max<int64_t>(left, 0)));
  };
  const SteadyClock::time_point now = SteadyClock::now();
  SteadyClock::time_point due = now + std::chrono::hours(1);
  if (!timers_.empty()) due = std::min(due, timers_.begin()->first.first);
  if (due <= now) return wait_until(now);
  if (now < woke_ + gather_for_) {
    if (const int count = wait_until(now); count != 0) return count;
    std::this_thread::sleep_until(std::min(due, woke_ + gather_for_));
  }
  const int count = wait_until(due);
  woke_ = SteadyClock::now();
  return count;
}

void EventLoop::RunOnce() {
  std::array<epoll_event, 128> events;
  busy_since_ = kWaiting;
  const int count = WaitForDescriptors(events);
  busy_since_ = SteadyClock::now();
  for (int i = 0; i < count; ++i) {
    const auto found = descriptors_.find(events[i].data.fd);
    if (found == descriptors_.end()) continue;
    const auto ready = found->second;  // A copy: the callback may forget its own descriptor.
    const uint32_t flags = events[i].events;
    ready({.read = (flags & ~EPOLLOUT) != 0, .write = (flags & EPOLLOUT) != 0});
  }
  RunDueTimers();
}

void EventLoop::RunDueTimers() {
  // Timers that these tasks start wait for the next round, so that they cannot starve the sockets.
  const Timers::key_type end(SteadyClock::now(), next_timer_);
  while (!timers_.empty() && timers_.begin()->first < end) timers_.extract(timers_.begin()).mapped()();
}

void EventLoop::RunPosted() {
  eventfd_t ignored = 0;
  eventfd_read(wake_fd_, &ignored);
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(posted_mutex_);
    tasks.swap(posted_);
  }
  if (on_termination_ && termination_signalled.exchange(false)) on_termination_();
  for (const Task& task : tasks) task();
}

void Timer::Start(SteadyClock::duration delay, EventLoop::Task task) {
  Cancel();
  key_.emplace(SteadyClock::now() + std::max(delay, SteadyClock::duration::zero()), loop_.next_timer_++);
  loop_.timers_.emplace(*key_, std::move(task));
}

void Timer::Cancel() {
  if (key_) loop_.timers_.erase(*key_);
  key_.reset();
}

}  // namespace muster
