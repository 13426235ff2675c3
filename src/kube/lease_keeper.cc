#include "kube/lease_keeper.h"

#include <utility>

namespace muster {

LeaseKeeper::LeaseKeeper(EventLoop& owner, const ClusterConfig& cluster, LeaseOptions options,
                         LeaseKeeperHandlers handlers)
    : owner_(owner),
      handlers_(std::move(handlers)),
      client_(loop_, cluster),
      election_(client_, std::move(options),
                {.elected = [this](bool after_waiting) { Elected(after_waiting); },
                 .deposed = [this] { Deposed(); },
                 .extended = [this](SteadyClock::time_point term_end) { Extended(term_end); },
                 .fit_to_lead = handlers_.fit_to_lead}),
      thread_([this] { loop_.Run(); }) {}

LeaseKeeper::~LeaseKeeper() {
  loop_.Stop();
  thread_.join();
}

bool LeaseKeeper::leading() const {
  const std::lock_guard lock(term_mutex_);
  return !resigned_ && told_term_ == term_.number && SteadyClock::now() < term_.end;
}

void LeaseKeeper::Resign(std::function<void()> done) {
  resigned_ = true;
  loop_.Post([this, done = std::move(done)] { election_.Resign([this, done] { PostToOwner(done); }); });
}

void LeaseKeeper::Extended(SteadyClock::time_point term_end) {
  const std::lock_guard lock(term_mutex_);
  term_.end = term_end;
}

void LeaseKeeper::Elected(bool after_waiting) {
  const std::lock_guard lock(term_mutex_);
  PostToOwner([this, after_waiting, number = term_.number] {
    told_term_ = number;
    if (!resigned_) handlers_.elected(after_waiting);
  });
}

void LeaseKeeper::Deposed() {
  const std::lock_guard lock(term_mutex_);
  term_ = {.number = term_.number + 1};
  PostToOwner([this] {
    if (!resigned_) handlers_.deposed();
  });
}

void LeaseKeeper::PostToOwner(EventLoop::Task task) {
  owner_.Post([alive = std::weak_ptr(alive_), task = std::move(task)] {
    if (!alive.expired()) task();
  });
}

}  // namespace muster
