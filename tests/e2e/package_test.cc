// The installed program, run outside the checkout.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "formats/document.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Package : public ClusterTest {
 protected:
  // In a folder of its own, with BUILD naming the build's.
  std::string Shell(const std::string& script) {
    const std::string build = std::filesystem::absolute(BuiltProgram("muster")).parent_path();
    const CommandResult result = RunCommand({"bash", "-ec", "cd \"$0\"\n" + script, dir_.path()}, {"BUILD=" + build});
    EXPECT_EQ(result.status, 0) << script << '\n' << result.output;
    return result.output;
  }

  void ExpectToWorkFrom(const std::string& prefix, const std::string& gang) {
    SCOPED_TRACE(prefix);
    const std::string on_path = fmt::format("cd {} && PATH=$PWD/bin:$PATH && ", prefix);
    const std::string chart = ReadTextFile("deploy/chart/Chart.yaml");
    const std::string version = Shell(on_path + *FindProgram("kubectl") + " muster --version");
    EXPECT_THAT(chart, HasSubstr("appVersion:" + version.substr(version.find(' '))));
    EXPECT_THAT(Shell(on_path + "muster simulate -o json share/muster/examples/{cluster,jobs}.yaml"),
                HasSubstr("\"node\""));
    Shell(on_path + "test -s share/bash-completion/completions/muster -a -s share/muster/chart/Chart.yaml");

    Apply(PodManifests(2, {.name = gang, .gpus = 2, .gang = gang, .min_members = 2}));
    Process& muster =
        Adopt(control_plane().Start({"env", "--chdir=/", dir_.path() / prefix / "bin/muster", "run",
                                     "--leader-elect=false", "--kubeconfig=" + control_plane().kubeconfig()}));
    WaitBound(PodNames(2, gang));
    EXPECT_EQ(muster.Stop(), 0);
  }

  TempDir dir_;
};

TEST_F(Package, CmakeInstallAndBothPackagesGiveAWorkingScheduler) {
  if (!FindProgram("dpkg-shlibdeps")) GTEST_SKIP() << "needs dpkg-dev";
  Shell(R"(cmake --install "$BUILD" --prefix "$PWD/installed"
           cpack --config "$BUILD/CPackConfig.cmake" -B "$PWD"
           dpkg-deb --extract muster_*.deb deb
           mkdir tarball && tar -xf muster-*.tar.gz -C tarball --strip-components=1)");
  EXPECT_THAT(Shell("dpkg-deb --field muster_*.deb Depends"),
              AllOf(HasSubstr("libcurl4"), HasSubstr("libsimdjson"), HasSubstr("libyaml-cpp")));
  Apply(GpuNodes(2));
  ExpectToWorkFrom("installed", "a");
  ExpectToWorkFrom("deb/usr", "b");
  ExpectToWorkFrom("tarball", "c");
}

TEST_F(Package, BashCompletesCommandsFlagsAndValues) {
  const struct {
    const char* words;
    const char* offered;
  } cases[] = {
      {"sim", "simulate"},
      {"run --dry", "--dry-run"},
      {"run --log-format ''", "text json"},
      {"run --log-format =", "text json"},
      {"agent --source = n", "nvml nvidia-smi"},
      {"completion z", "zsh"},
      {"run --config ''", ""},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(Shell(fmt::format(R"(source <("$BUILD/muster" completion bash); set +e
                                   COMP_WORDS=(muster {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                                   _muster; printf %s "${{COMPREPLY[*]}}")",
                                c.words)),
              c.offered);
  }
}

}  // namespace
}  // namespace muster
