#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/sources/source.h"
#include "agent/status.h"
#include "server/server.h"

namespace muster {

// Serves the agent's `/metrics`, `/healthz` and `/readyz` from a thread of its own.
class AgentMonitoring {
 public:
  // `/healthz` fails when Show has not been called for `stuck_after`. Throws std::runtime_error.
  AgentMonitoring(const ListenAddress& address, Duration stuck_after);

  // `problem` is why the agent is not ready, if it is not. With `needs_restart`, `/healthz` fails for it too.
  void Show(const std::vector<GpuStatus>& gpus, const Reading& reading, const std::string& problem,
            bool needs_restart = false);
  int port() const { return server_.port(); }

 private:
  class Board;
  std::shared_ptr<Board> board_;
  Server server_;
};

}  // namespace muster
