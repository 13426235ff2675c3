// Follows docs/tutorial.md as a reader would, on a control plane like that of `./dev shell`.
//
// Each `$` line of a `console` block is run, and must print the lines below it. There, `...` stands for any text within
// a line, and runs of spaces are equal.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/docs/markdown.h"
#include "tests/support/control_plane.h"
#include "tests/support/process.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

constexpr const char* kTutorialPage = "docs/tutorial.md";

struct Step {
  int line = 0;
  std::string command;
  std::string output;

  // It changes nothing, so it can be tried until the cluster has caught up.
  bool only_looks() const {
    return RE2::PartialMatch(command, "^(muster (jobs$|explain |queues|try )|kubectl (get|events) )");
  }
};

std::vector<Step> ReadSteps() {
  std::vector<Step> steps;
  for (const auto& block : ReadMarkdown(kTutorialPage).blocks) {
    if (block.language != "console") continue;
    for (const auto& [number, text] : block.lines) {
      if (text.starts_with("$ ")) {
        steps.push_back({.line = number, .command = text.substr(2)});
      } else {
        steps.at(steps.size() - 1).output += text + '\n';
      }
    }
  }
  return steps;
}

std::string EvenlySpaced(std::string text) {
  RE2::GlobalReplace(&text, " +", " ");
  RE2::GlobalReplace(&text, " \n", "\n");
  return text;
}

bool IsAsShown(const std::string& printed, const std::string& shown) {
  std::string pattern = RE2::QuoteMeta(EvenlySpaced(shown));
  RE2::GlobalReplace(&pattern, R"((\\\.){3})", ".*");
  return RE2::FullMatch(EvenlySpaced(printed), pattern);
}

// The reader's shell. It stands in a folder that looks like a checkout, whichever build the test belongs to.
class ReadersShell {
 public:
  ReadersShell() {
    namespace fs = std::filesystem;
    fs::create_directory(checkout_.path() / "build");
    fs::create_symlink(fs::absolute(BuiltProgram("muster")), checkout_.path() / "build/muster");
    for (const char* folder : {"deploy", "examples"})
      fs::create_symlink(fs::absolute(folder), checkout_.path() / folder);
    setup_ = fmt::format("cd '{0}'; export HOME='{0}' KUBECONFIG='{1}'\n", checkout_.path().string(),
                         control_plane_.kubeconfig());
    for (const char* program : {"kubectl", "kube-controller-manager"})
      setup_ += fmt::format("PATH=$PATH:'{}'\n", fs::path(FindProgram(program).value()).parent_path().string());
  }

  CommandResult Run(const std::string& command) {
    if (command.ends_with(" &")) {
      const std::string program = command.substr(0, command.size() - 2);
      background_.push_back(control_plane_.Start({"bash", "-c", setup_ + "exec " + program}));
      return {};
    }
    CommandResult result = RunCommand({"bash", "-c", setup_ + command});
    if (command.starts_with("export ")) setup_ += command + '\n';
    return result;
  }

 private:
  TempDir checkout_;
  ControlPlane control_plane_;
  std::string setup_;
  std::vector<std::unique_ptr<Process>> background_;
};

TEST(Tutorial, CommandsPrintWhatItShows) {
  for (const char* program : {"etcd", "kube-apiserver", "kube-controller-manager", "kubectl"}) {
    if (FindProgram(program)) continue;
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs " << program;
    GTEST_SKIP() << "no " << program << "; `./dev test` installs it";
  }
  const std::vector<Step> steps = ReadSteps();
  ASSERT_FALSE(steps.empty());
  ReadersShell shell;
  for (const Step& step : steps) {
    CommandResult result;
    const auto as_shown = [&] { return result.status == 0 && IsAsShown(result.output, step.output); };
    try {
      WaitUntil("it prints that", [&] {
        result = shell.Run(step.command);
        return as_shown() || !step.only_looks();
      });
    } catch (const std::runtime_error& error) {
      ADD_FAILURE() << error.what();
    }
    ASSERT_TRUE(as_shown()) << fmt::format("{}:{}: `{}` should print\n{}but exited with {} and printed\n{}",
                                           kTutorialPage, step.line, step.command, step.output, result.status,
                                           result.output);
  }
}

TEST(Tutorial, ManifestsAreThoseOfTheExamples) {
  std::string examples;
  for (const auto& file : FilesUnder("examples/tutorial", {".yaml"})) examples += ReadTextFile(file);
  int manifests = 0;
  for (const auto& block : ReadMarkdown(kTutorialPage).blocks) {
    if (block.language != "yaml") continue;
    ++manifests;
    std::string shown;
    for (const auto& line : block.lines) shown += line.text + '\n';
    EXPECT_NE(examples.find(shown), std::string::npos)
        << kTutorialPage << ':' << block.lines.at(0).number << ": no file in examples/tutorial/ has this text";
  }
  EXPECT_GT(manifests, 0);
}

}  // namespace
}  // namespace muster
