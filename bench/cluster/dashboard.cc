#include "bench/cluster/dashboard.h"

#include <chrono>
#include <stdexcept>
#include <thread>

#include "bench/cluster/workloads.h"
#include "tests/support/manifests.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

// A job on each node, and a line of jobs of four sizes. All declare their run times, so there are starts to estimate.
void FillForDashboard(ControlPlane& plane, BacklogSize size) {
  constexpr int kNodesPerRack = 16;
  CreateInParallel(plane, size.nodes, [](int i) {
    return NodeManifest({.name = BacklogNode(i),
                         .gpus = kGpusPerNode,
                         .labels = {{"topology.kubernetes.io/rack", fmt::format("rack-{}", i / kNodesPerRack)}}});
  });
  CreateInParallel(plane, size.nodes + size.pods, [&](int i) {
    return PodManifest({.name = BacklogPod(i),
                        .gpus = i < size.nodes ? kGpusPerNode : 1 << i % 4,
                        .annotations = {{"muster.dev/max-runtime", fmt::format("{}m", 600 + i % 600)}},
                        .spec = i < size.nodes ? "nodeName: " + BacklogNode(i) : ""});
  });
}

// The part of one core that the process takes while this one sleeps.
double CoresOver(const Process& process, Seconds window) {
  const Seconds before = process.CpuTime();
  std::this_thread::sleep_for(window);
  return (process.CpuTime() - before) / window;
}

}  // namespace

void TimeDashboard(BacklogSize size, const std::vector<std::string>& programs, Seconds window) {
  constexpr std::chrono::minutes kLongest{30};
  fmt::print("\ndashboard: {} nodes, {} waiting jobs\n", size.nodes, size.pods);
  ControlPlane plane;
  FillForDashboard(plane, size);
  const std::string last = BacklogPod(size.nodes + size.pods - 1);
  for (const std::string& program : programs) {
    const std::string address = fmt::format("127.0.0.1:{}", FreePort());
    const auto scheduler = plane.Start({program, "run", "--kubeconfig=" + plane.kubeconfig(), "--listen=" + address});
    WaitUntil(
        "every pod has been told why it waits, and the scheduler is at rest",
        [&] {
          return CoresOver(*scheduler, Seconds(5)) < 0.01 && plane.api().Get("pods", last).Condition("PodScheduled");
        },
        kLongest);
    const double unwatched = CoresOver(*scheduler, window / 4);
    const auto browser = plane.Start({"node", "bench/dashboard.js", "http://" + address + '/', last});
    WaitUntil(
        "every view is open",
        [&] { return !browser->Running() || browser->Log().find("All are open") != std::string::npos; }, kLongest);
    const double watched = CoresOver(*scheduler, window);
    if (!browser->Running()) throw std::runtime_error("the browser failed:\n" + browser->Log());
    fmt::print("{}", browser->Log());
    fmt::print(
        "  The scheduler takes {:.2f}% of one core over {:.0f} s, and {:.2f}% with none open (the target is 5).\n",
        100 * watched, window.count(), 100 * unwatched);
    browser->Stop();
  }
}

}  // namespace muster
