// with_control_plane COMMAND...
// Runs a command with KUBECONFIG set to a throwaway control plane, and exits as the command does.

#include <csignal>
#include <cstdio>
#include <exception>

#include "tests/support/control_plane.h"

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("Usage: with_control_plane COMMAND...\n", stderr);
    return 2;
  }
  try {
    std::fputs("==> Starting etcd and kube-apiserver on loopback\n", stderr);
    const muster::ControlPlane control_plane;
    muster::Process command({argv + 1, argv + argc}, {.environment = {"KUBECONFIG=" + control_plane.kubeconfig()}});
    // Ctrl-C reaches the command too, which may need the control plane while it ends.
    std::signal(SIGINT, SIG_IGN);
    return command.Wait();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "with_control_plane: %s\n", error.what());
    return 1;
  }
}
