#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "kube/leader_election.h"

namespace muster {

struct LeaseKeeperHandlers {
  // As in LeaseHandlers, but called from the owner's loop, which may be long after the event.
  std::function<void(bool after_waiting)> elected;
  std::function<void()> deposed;
  // Called from the keeper's thread. Holding the lease for an owner that will never work again would stop the cluster.
  std::function<bool()> fit_to_lead;
};

// Runs a LeaderElection on a thread and a connection of its own, so that a busy owner keeps its lease.
// For use from the owner's loop only.
class LeaseKeeper {
 public:
  LeaseKeeper(EventLoop& owner, const ClusterConfig& cluster, LeaseOptions options, LeaseKeeperHandlers handlers);
  LeaseKeeper(const LeaseKeeper&) = delete;
  LeaseKeeper& operator=(const LeaseKeeper&) = delete;
  // Leaves the lease to run out.
  ~LeaseKeeper();

  // Whether the term that the owner was last told of still runs. An owner that slept while the lease was lost and won
  // again may not act on what it knew before, so this stays false until it has been told of both.
  bool leading() const;
  // Stops for good and frees the lease if it is ours. Only `done` is called afterwards.
  void Resign(std::function<void()> done);

 private:
  struct Term {
    uint64_t number = 0;
    SteadyClock::time_point end;
  };

  // These run on the keeper's thread.
  void Extended(SteadyClock::time_point term_end);
  void Elected(bool after_waiting);
  void Deposed();
  void PostToOwner(EventLoop::Task task);

  EventLoop& owner_;
  const LeaseKeeperHandlers handlers_;
  const std::shared_ptr<bool> alive_ = std::make_shared<bool>();  // Posted tasks may outlive the keeper.

  // The owner's.
  std::optional<uint64_t> told_term_;
  bool resigned_ = false;

  mutable std::mutex term_mutex_;
  Term term_;

  // The thread's.
  EventLoop loop_;
  ApiClient client_;
  LeaderElection election_;
  std::thread thread_;
};

}  // namespace muster
