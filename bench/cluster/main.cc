// Times kube-scheduler, the ceiling and Muster on the same backlog of the same real API server.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <optional>
#include <sstream>
#include <thread>

#include "bench/cluster/answers.h"
#include "bench/cluster/dashboard.h"
#include "bench/cluster/measure.h"
#include "bench/cluster/workloads.h"

namespace muster {
namespace {

struct BenchFlags {
  std::vector<std::string> workloads;
  std::vector<BacklogSize> sizes;
  std::vector<std::string> only;
  std::vector<std::string> musters = {BuiltProgram("muster")};
  double idle_seconds = 10;
  bool answers = false;
  bool dashboard = false;
};

BacklogSize ParseBacklogSize(const std::string& text) {
  BacklogSize size;
  std::istringstream in(text);
  char times = 0;
  if (!(in >> size.nodes >> times >> size.pods) || !in.eof() || times != 'x' || size.pods < 1) {
    throw CLI::ValidationError("--size", "'" + text + "' is not NODESxPODS, such as 1000x5000");
  }
  return size;
}

bool Named(const std::vector<std::string>& names, const std::string& name) {
  return names.empty() || std::find(names.begin(), names.end(), name) != names.end();
}

void PrintRow(const std::string& name, const Measurement& m) {
  fmt::print("  {:<16}{:>9.2f}{:>10.0f}{:>14.3f}{:>10.0f}\n", name, m.elapsed.count(), m.Rate(),
             1000 * m.cpu.count() / m.binds, static_cast<double>(m.peak_bytes) / (1 << 20));
}

void PrintRatio(std::string_view what, double ratio, std::optional<double> target, bool at_least) {
  fmt::print("  {:<38}{:>8.3f}", what, ratio);
  if (target) {
    const bool met = at_least ? ratio >= *target : ratio <= *target;
    fmt::print("   at {} {:<5} {}", at_least ? "least" : "most ", *target, met ? "met" : "MISSED");
  }
  fmt::print("\n");
}

void PrintRatios(const Measurement& muster, const std::optional<Measurement>& kube,
                 const std::optional<Measurement>& ceiling, const BenchTargets& targets) {
  fmt::print("\n");
  if (ceiling)
    PrintRatio("Muster's rate / the ceiling's", muster.Rate() / ceiling->Rate(), targets.rate_over_ceiling, true);
  if (kube) {
    PrintRatio("Muster's rate / kube-scheduler's", muster.Rate() / kube->Rate(), targets.rate_over_kube_scheduler,
               true);
    PrintRatio("Muster's CPU / kube-scheduler's", muster.cpu / kube->cpu, targets.cpu_over_kube_scheduler, false);
    PrintRatio("Muster's memory / kube-scheduler's",
               static_cast<double>(muster.peak_bytes) / static_cast<double>(kube->peak_bytes),
               targets.memory_over_kube_scheduler, false);
  }
  fmt::print("  {:<38}{:>8.3f}\n", "Muster idle, % of one core", 100 * muster.idle_cores);
}

void RunWorkload(const BenchWorkload& workload, BacklogSize size, const BenchFlags& flags) {
  if (size.pods > int64_t{size.nodes} * workload.pods_per_node) {
    throw CLI::ValidationError("--size",
                               fmt::format("{} has room for {} pods a node", workload.name, workload.pods_per_node));
  }
  fmt::print("\n{}: {}; {} nodes, {} pods, {} cores\n", workload.name, workload.description, size.nodes, size.pods,
             std::thread::hardware_concurrency());
  ControlPlane plane;
  const int binds = workload.create(plane, size);
  plane.SaveState();

  fmt::print("  {:<16}{:>9}{:>10}{:>14}{:>10}\n", "", "seconds", "pods/s", "CPU ms a pod", "peak MiB");
  const auto run = [&](const std::string& name, const Contender& contender) -> std::optional<Measurement> {
    if (!Named(flags.only, name)) return std::nullopt;
    const Measurement measurement = Measure(plane, contender, binds);
    PrintRow(name, measurement);
    return measurement;
  };
  const auto start_kube = [&] { return plane.StartKubeScheduler("profiles: [{schedulerName: muster}]"); };
  const auto start_ceiling = [&] {
    return plane.Start({BuiltProgram("ceiling"), plane.kubeconfig(), std::to_string(binds)});
  };
  const auto kube = run("kube-scheduler", {start_kube});
  const auto ceiling = workload.targets.rate_over_ceiling ? run("ceiling", {start_ceiling}) : std::nullopt;
  for (const std::string& program : flags.musters) {
    const auto start_muster = [&] {
      return plane.Start({program, "run", "--kubeconfig=" + plane.kubeconfig(), "--listen=127.0.0.1:0"});
    };
    if (const auto muster = run("muster", {start_muster, Seconds(flags.idle_seconds)})) {
      PrintRatios(*muster, kube, ceiling, workload.targets);
    }
  }
}

void DeclareBenchFlags(CLI::App& app, BenchFlags& flags) {
  std::vector<std::string> names;
  for (const BenchWorkload& workload : BenchWorkloads()) names.push_back(workload.name);
  app.add_option("--workload", flags.workloads, "Run only these workloads")->check(CLI::IsMember(names));
  app.add_option_function<std::vector<std::string>>(
      "--size",
      [&](const std::vector<std::string>& sizes) {
        for (const std::string& size : sizes) flags.sizes.push_back(ParseBacklogSize(size));
      },
      "NODESxPODS, in place of the workload's own sizes");
  app.add_flag("--answers", flags.answers, "Time `jobs`, `explain` and `queues` instead; by default at 5000x50000");
  app.add_flag("--dashboard", flags.dashboard, "Time the dashboard instead; by default at 5000x10000");
  app.add_option("--only", flags.only, "Run only these contenders")
      ->check(CLI::IsMember({"kube-scheduler", "ceiling", "muster"}));
  app.add_option("--muster", flags.musters, "The program to measure; several, to compare builds")
      ->check(CLI::ExistingFile);
  app.add_option("--idle-seconds", flags.idle_seconds, "How long to measure Muster at rest")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  CLI::App app("Times kube-scheduler, a client that only binds, and Muster, on one real API server.");
  muster::BenchFlags flags;
  muster::DeclareBenchFlags(app, flags);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    app.parse(argc, argv);
    if (flags.dashboard) {
      if (flags.sizes.empty()) flags.sizes = {{5'000, 10'000}};
      for (const auto size : flags.sizes)
        muster::TimeDashboard(size, flags.musters, muster::Seconds(12 * flags.idle_seconds));
      return 0;
    }
    if (flags.answers) {
      if (flags.sizes.empty()) flags.sizes = {{5'000, 50'000}};
      for (const auto size : flags.sizes) muster::TimeAnswers(size, flags.musters);
      return 0;
    }
    for (const muster::BenchWorkload& workload : muster::BenchWorkloads()) {
      if (!muster::Named(flags.workloads, workload.name)) continue;
      for (const auto size : flags.sizes.empty() ? workload.sizes : flags.sizes)
        muster::RunWorkload(workload, size, flags);
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "cluster_bench: {}\n", error.what());
    return 1;
  }
}
