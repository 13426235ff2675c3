#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "model/time.h"
#include "server/server.h"
#include "web/gate.h"

namespace muster {

class ClusterNotes;
class Inspector;
class JobJournal;

// Whether this process has anything to show, and how far that can be believed.
struct ReplicaStatus {
  enum class Role : uint8_t { kLeading, kReading, kStandby };

  // The holder of the Lease.
  struct Leader {
    std::string host;  // In a cluster, the name of its pod.
    std::string ns;    // Of the Lease.
    std::optional<ListenAddress> dashboard;
    bool on_every_address = false;  // That is only one of those that it listens on.
    bool on_this_host = false;
  };

  Role role = Role::kLeading;
  bool dry_run = false;
  std::string problem;           // What is wrong with the API server.
  Time known_at;                 // Now, or with a problem when the API server last answered.
  std::optional<Leader> leader;  // For a standby, if there is one.
};

// What a view is made from. Valid only during the call that is given it.
struct Sight {
  const Inspector& inspector;
  const JobJournal& journal;
  const ClusterNotes& notes;
  ReplicaStatus status;
};

// All are called on the server's thread, and only for admitted requests. They throw std::runtime_error to say why they
// have no answer.
struct DashboardSource {
  std::function<ReplicaStatus()> status;
  // Runs the function where the engine lives, and waits for it. After a throw, the function may still run.
  std::function<void(std::function<void(const Sight&)>)> look;
  Gate::Post post;
};

// The page, from `/`, and what it reads, under `/api/v1/`, all behind a Gate.
void ServeDashboard(Server& server, DashboardSource source);

}  // namespace muster
