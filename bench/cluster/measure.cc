#include "bench/cluster/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "bench/cluster/backlog.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

using BenchClock = std::chrono::steady_clock;

// Since the API server started.
int CountBinds(AdminApi& api) {
  std::istringstream metrics(api.MustCall("GET", "/metrics"));
  double binds = 0;
  for (std::string line; std::getline(metrics, line);) {
    if (line.starts_with(R"(apiserver_request_total{code="201")") &&
        line.find(R"(subresource="binding")") != std::string::npos) {
      binds += std::stod(line.substr(line.rfind(' ')));
    }
  }
  return static_cast<int>(binds);
}

// Reading the metrics costs the API server CPU, so it is done seldom until the end is near.
Seconds WaitForBinds(AdminApi& api, Process& process, int wanted, BenchClock::time_point start) {
  const Seconds shortest_pause{0.025};
  int seen = 0;
  BenchClock::time_point last_progress = start;
  for (Seconds pause = wanted == 1 ? shortest_pause : Seconds(0.4);;) {
    std::this_thread::sleep_for(pause);
    const int binds = CountBinds(api);
    const BenchClock::time_point now = BenchClock::now();
    if (binds >= wanted) return now - start;
    if (!process.Running() || now - last_progress > 3 * kPatience) {
      throw std::runtime_error(
          fmt::format("{} stopped after {} of {} binds:\n{}", process.name(), binds, wanted, process.LogTail()));
    }
    if (binds == seen) continue;
    const Seconds left = Seconds(now - last_progress) * (wanted - binds) / (binds - seen);
    pause = std::clamp(left / 2, shortest_pause, Seconds(seen == 0 ? 0.4 : 2));
    seen = binds;
    last_progress = now;
  }
}

double CoresUsed(const Process& process, Seconds window) {
  const Seconds before = process.CpuTime();
  std::this_thread::sleep_for(window);
  return (process.CpuTime() - before) / window;
}

// Gives up after a while: the figures then show a process that never rests.
void WaitForQuiet(const Process& process, double cores) {
  const auto deadline = BenchClock::now() + 2 * kPatience;
  while (CoresUsed(process, Seconds(1)) > cores && BenchClock::now() < deadline) {
  }
}

void CheckPlacements(AdminApi& api) {
  std::map<std::string, int> pods_on;
  for (const ApiObject& pod : api.List("pods")) {
    const std::string node(pod["spec"]["nodeName"].String());
    if (node.empty()) throw std::runtime_error(pod.key() + " was left unbound");
    const bool has_gpu =
        pod["spec"]["resourceClaims"] || pod["spec"]["containers"].Items()[0]["resources"]["limits"]["nvidia.com/gpu"];
    if (has_gpu && ++pods_on[node] > kGpusPerNode)
      throw std::runtime_error(node + " was given more pods than it has GPUs");
  }
}

}  // namespace

Measurement Measure(ControlPlane& control_plane, const Contender& contender, int binds) {
  control_plane.RestoreState();
  // These are answered from the watch caches, once those are full.
  for (const char* kind : {"nodes", "pods"}) control_plane.api().List(kind, "resourceVersion=0&labelSelector=none");
  WaitForQuiet(control_plane.api_server(), 0.1);

  const BenchClock::time_point start = BenchClock::now();
  const std::unique_ptr<Process> process = contender.start();
  Measurement result{.binds = binds, .elapsed = WaitForBinds(control_plane.api(), *process, binds, start)};
  WaitForQuiet(*process, 0.005);
  result.cpu = process->CpuTime();
  result.peak_bytes = process->PeakMemoryBytes();
  if (contender.idle_window.count() > 0) result.idle_cores = CoresUsed(*process, contender.idle_window);
  CheckPlacements(control_plane.api());
  return result;
}

}  // namespace muster
