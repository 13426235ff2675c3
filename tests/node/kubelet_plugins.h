#pragma once

// Stand-ins for NVIDIA's plugins, which the kubelet finds and calls as it does the real ones. Each serves its node's
// GPUs from when its constructor returns, and has withdrawn them when its destructor does.

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "tests/node/cluster.h"
#include "tests/node/grpc_server.h"

namespace muster {

// Advertises `nvidia.com/gpu`, and names a container's GPUs in its NVIDIA_VISIBLE_DEVICES.
class StandInDevicePlugin {
 public:
  StandInDevicePlugin(ControlPlane& control_plane, const RealNode& node);
  ~StandInDevicePlugin();

 private:
  std::optional<GrpcReply> Answer(std::string_view method, std::string_view request) const;
  void AwaitAllocatable(size_t count);

  AdminApi& api_;
  const RealNode& node_;
  std::optional<GrpcServer> server_;
};

// The driver `gpu.nvidia.com`. It only records what it prepares: Debian 12's containerd cannot inject CDI devices.
class StandInDraDriver {
 public:
  StandInDraDriver(ControlPlane& control_plane, const RealNode& node);
  ~StandInDraDriver();

  // UUIDs by pod, for the claims that the kubelet has had prepared and has not yet released.
  std::map<std::string, std::set<std::string>> Prepared() const;

 private:
  struct PreparedClaim {
    std::string pod;
    std::set<std::string> gpus;
  };

  std::optional<GrpcReply> Answer(std::string_view method, std::string_view request);
  std::string Prepare(std::string_view claim);

  ControlPlane& control_plane_;
  const RealNode& node_;
  mutable std::mutex mutex_;
  std::map<std::string, PreparedClaim> prepared_;  // By UID.
  GrpcServer server_;
};

}  // namespace muster
