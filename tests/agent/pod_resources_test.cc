#include "agent/sources/pod_resources.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/fetch.h"
#include "tests/agent/stand_in_pod_resources.h"
#include "tests/support/control_plane.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

TEST(PodResources, TracesDevicesToGpus) {
  const std::string claim = BytesField(5, BytesField(4, BytesField(2, "gpu.nvidia.com") + BytesField(4, "gpu-1")));
  StandInPodResources kubelet(PodWith("whole", Devices("nvidia.com/gpu", "GPU-a")) +
                              PodWith("slice", Devices("nvidia.com/gpu.shared", "GPU-a::3")) + PodWith("dra", claim) +
                              PodWith("stranded", Devices("nvidia.com/gpu", "GPU-gone")) +
                              PodWith("other", Devices("rdma/ib", "7")));
  Reading reading = {.gpus = {{.sample = {.uuid = "GPU-a"}, .minor = 10},
                              {.sample = {.uuid = "GPU-b"}, .minor = 1},
                              {.sample = {.uuid = "GPU-c"}, .minor = 0}}};
  AddUsers(ListPodResources(kubelet.path(), 1min), reading);
  EXPECT_EQ(reading.gpus[0].users, (Names{"default/slice", "default/whole"}));
  EXPECT_EQ(reading.gpus[1].users, Names{"default/dra"});
  EXPECT_EQ(reading.gpus[2].users, Names{});
  EXPECT_EQ(reading.users_of_unlisted["GPU-gone"], Names{"default/stranded"});
}

TEST(PodResources, ADeviceThatCannotBeTracedLeavesUseUnknown) {
  Reading reading = {.gpus = {{.sample = {.uuid = "GPU-a"}}}};
  AddUsers(ParsePodResources(PodWith("mig", Devices("nvidia.com/mig-1g.5gb", "MIG-1"))), reading);
  EXPECT_FALSE(reading.gpus[0].users);
}

TEST(PodResources, TracesPartitionsAndOtherPluginsDevices) {
  const std::pair<const char*, const char*> devices[] = {
      {"nvidia.com/mig-1g.10gb", "MIG-1"},
      {"nvidia.com/mig-1g.10gb.shared", "MIG-1::2"},
      {"nvidia.com/gpu", "MIG-1"},
      {"example.com/renamed", "MIG-1"},
      {"nvidia.com/mig-1g.5gb", "MIG-GPU-a/3/0"},
      {"nvidia.com/gpu", "nvidia1"},
      {"nvidia.com/gpu", "nvidia1/gi3/vgpu0"},
      {"amd.com/gpu", "0000:3b:00.0"},
  };
  for (const auto& [resource, id] : devices) {
    SCOPED_TRACE(id);
    Reading reading = {
        .gpus = {{.sample = {.uuid = "GPU-a"}, .bus_id = "0000:3b:00", .minor = 1, .partitions = {"MIG-1"}},
                 {.sample = {.uuid = "GPU-b"}, .bus_id = "0000:5c:00", .minor = 10, .partitions = {"MIG-10"}}}};
    AddUsers(
        ParsePodResources(PodWith("p", Devices(resource, id)) + PodWith("nic", Devices("amd.com/nic", "0000:07:00.0"))),
        reading);
    EXPECT_EQ(reading.gpus[0].users, Names{"default/p"});
    EXPECT_EQ(reading.gpus[1].users, Names{});
  }
}

TEST(PodResources, KeepsWhatAmdsExporterSaidOfDevicesThatCannotBeTraced) {
  const std::string claim = BytesField(5, BytesField(4, BytesField(2, "gpu.amd.com") + BytesField(4, "gpu-1-128")));
  for (const std::string& device :
       {Devices("amd.com/gpu", "0000:3b:00.0"), Devices("amd.com/cpx_nps4", "amdgpu_xcp_3"), claim}) {
    Reading reading = {.gpus = {{.sample = {.uuid = "serial"}, .users = Names{"default/p"}}}};
    AddUsers(ParsePodResources(PodWith("p", device)), reading);
    EXPECT_EQ(reading.gpus[0].users, Names{"default/p"});
  }
}

// etcd serves gRPC with the same library as the kubelet.
TEST(PodResources, TheClientSpeaksToARealGrpcServer) {
  const std::optional<std::string> program = FindProgram("etcd");
  if (!program) GTEST_SKIP() << "etcd is not installed";
  TempDir dir;
  const std::string socket = dir.path() / "etcd:0";  // It takes only such names, in its working directory.
  const std::string peer = "http://127.0.0.1:" + std::to_string(FreePort());
  Process etcd({"env", "-C", dir.path(), *program, "--data-dir", dir.path() / "data", "--listen-client-urls",
                "unix://etcd:0", "--advertise-client-urls", "unix://etcd:0", "--listen-peer-urls", peer,
                "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer},
               {.log = dir.path() / "log"});
  std::string members;
  WaitUntil("etcd answers", [&] {
    try {
      members = CallGrpc(socket, "etcdserverpb.Cluster/MemberList", 1min);
    } catch (const std::runtime_error&) {
      return !etcd.Running();
    }
    return true;
  });
  ASSERT_THAT(members, testing::HasSubstr(peer)) << etcd.LogTail();
  EXPECT_THROW(ListPodResources(socket, 1min), std::runtime_error) << "a refusal is not an empty list";
}

}  // namespace
}  // namespace muster
