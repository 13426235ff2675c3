#include "bench/cluster/answers.h"

#include <algorithm>
#include <stdexcept>

#include "bench/cluster/measure.h"
#include "bench/cluster/workloads.h"
#include "formats/document.h"
#include "tests/support/manifests.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

constexpr int kTeams = 50;

std::string TeamOf(int gang) { return fmt::format("team-{:02}", gang % kTeams); }

// One gang to a node, and the rest waiting.
void FillCluster(ControlPlane& plane, BacklogSize size) {
  plane.api().ApplyFile("deploy/chart/crds/standings.yaml");
  for (int team = 0; team < kTeams; ++team)
    plane.api().Apply(fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: {}}}}}", TeamOf(team)));
  CreateInParallel(plane, size.nodes,
                   [](int i) { return NodeManifest({.name = BacklogNode(i), .gpus = kGpusPerNode}); });
  CreateInParallel(plane, size.pods, [&](int i) {
    const int gang = i / kGangSize;
    return PodManifest({.name = TeamOf(gang) + '/' + BacklogPod(i),
                        .gpus = 1,
                        .gang = fmt::format("gang-{:05}", gang),
                        .min_members = std::min(kGangSize, size.pods - gang * kGangSize),
                        .annotations = {{"muster.dev/max-runtime", fmt::format("{}m", 600 + gang % 600)}},
                        .spec = gang < size.nodes ? "nodeName: " + BacklogNode(gang) : ""});
  });
}

std::string ResearcherIn(ControlPlane& plane, const std::string& ns) {
  plane.api().Apply(fmt::format(
      "{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: r, namespace: {}}}, "
      "roleRef: {{kind: ClusterRole, name: cluster-admin}}, subjects: [{{kind: User, name: researcher}}]}}",
      ns));
  std::string text = ReadTextFile(plane.kubeconfig());
  return plane.dir().Write("researcher", text.insert(text.find("token:"), "as: researcher, "));
}

// The median of three.
Seconds TimeAnswer(const std::vector<std::string>& command, const std::string& expected) {
  std::vector<Seconds> times;
  for (int run = 0; run < 3; ++run) {
    const auto started = std::chrono::steady_clock::now();
    const CommandResult result = RunCommand(command);
    times.emplace_back(std::chrono::steady_clock::now() - started);
    if (result.status != 0 || result.output.find(expected) == std::string::npos)
      throw std::runtime_error(fmt::format("`{}` does not say \"{}\": {:.500}", command[1], expected, result.output));
  }
  std::ranges::sort(times);
  return times[1];
}

}  // namespace

void TimeAnswers(BacklogSize size, const std::vector<std::string>& programs) {
  const int last = (size.pods - 1) / kGangSize;
  if (last < size.nodes) throw std::runtime_error("the answers need a line: give more than 8 pods for each node");
  fmt::print("\nanswers: {} nodes, {} pods in gangs of {}, {} namespaces\n", size.nodes, size.pods, kGangSize, kTeams);
  ControlPlane plane;
  FillCluster(plane, size);
  const std::string ns = TeamOf(last);
  const std::string researcher = ResearcherIn(plane, ns);
  const std::string gang = fmt::format("gang-{:05}", last);
  for (const std::string& program : programs) {
    {
      const auto scheduler =
          plane.Start({program, "run", "--kubeconfig=" + plane.kubeconfig(), "--listen=127.0.0.1:0"});
      WaitUntil(
          "the namespace has a Standing",
          [&] { return plane.api().Find("standings.muster.dev", ns + "/muster").has_value(); },
          std::chrono::minutes(10));
    }
    fmt::print("  {:<10}{:>16}{:>16}   (seconds; the target is 2)\n", "", "administrator", "one namespace");
    for (const auto& [words, expected] : std::vector<std::pair<std::vector<std::string>, std::string>>{
             {{"jobs"}, gang}, {{"explain", gang}, "Place in line"}, {{"queues"}, "nvidia.com/gpu"}}) {
      fmt::print("  {:<10}", words[0]);
      for (const std::string& kubeconfig : {plane.kubeconfig(), researcher}) {
        std::vector<std::string> command = words;
        command.insert(command.begin(), program);
        command.insert(command.end(), {"--namespace=" + ns, "--kubeconfig=" + kubeconfig});
        fmt::print("{:>16.2f}", TimeAnswer(command, expected).count());
      }
      fmt::print("\n");
    }
  }
}

}  // namespace muster
