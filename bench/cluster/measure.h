#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "tests/support/control_plane.h"

namespace muster {

using Seconds = std::chrono::duration<double>;

struct Measurement {
  int binds = 0;
  Seconds elapsed{};  // From the start of the process to the last bind.
  // These two are read once the process has gone quiet, so they count the events that it writes after binding.
  Seconds cpu{};
  int64_t peak_bytes = 0;
  double idle_cores = 0;

  double Rate() const { return binds / elapsed.count(); }
};

struct Contender {
  std::function<std::unique_ptr<Process>()> start;
  Seconds idle_window{0};  // How long to watch it afterwards with nothing to do.
};

// Runs the contender on the control plane's saved state until it has made `binds` binds. Throws if it ends or stalls,
// or if it leaves a pod unbound or a node overcommitted.
Measurement Measure(ControlPlane& control_plane, const Contender& contender, int binds);

}  // namespace muster
