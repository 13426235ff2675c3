// Every relative link of the manual leads to a file, and to a heading of that file if it names one.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cctype>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/docs/markdown.h"

namespace muster {
namespace {

std::vector<std::filesystem::path> ManualPages() {
  std::vector<std::filesystem::path> pages = {"README.md", "CONTRIBUTING.md"};
  for (const char* folder : {"docs", "examples", "tests"}) {
    for (const auto& page : FilesUnder(folder, {".md"})) pages.push_back(page);
  }
  return pages;
}

// As GitHub makes them.
std::set<std::string> AnchorsOf(const std::filesystem::path& page) {
  static const RE2 kHeading("#+ (.*)");
  std::set<std::string> anchors;
  for (const auto& line : ReadMarkdown(page).prose) {
    std::string heading;
    if (!RE2::FullMatch(line.text, kHeading, &heading)) continue;
    std::string anchor;
    for (const unsigned char c : heading) {
      if (c == ' ') anchor += '-';
      if (std::isalnum(c) != 0 || c == '-' || c == '_') anchor += static_cast<char>(std::tolower(c));
    }
    std::string unique = anchor;
    for (int repeat = 1; anchors.contains(unique); ++repeat) unique = fmt::format("{}-{}", anchor, repeat);
    anchors.insert(unique);
  }
  return anchors;
}

struct ManualLink {
  std::string where;
  std::filesystem::path file;
  std::string anchor;
};

std::vector<ManualLink> RelativeLinksOf(const std::filesystem::path& page) {
  static const RE2 kCodeSpan("`[^`]*`");
  static const RE2 kTarget(R"(\]\(([^)]*)\))");
  std::vector<ManualLink> links;
  for (auto [number, text] : ReadMarkdown(page).prose) {
    RE2::GlobalReplace(&text, kCodeSpan, "");
    for (const std::string& target : FindAll(text, kTarget)) {
      if (target.find("://") != std::string::npos) continue;
      const size_t hash = target.find('#');
      links.push_back({.where = fmt::format("{}:{}", page.string(), number),
                       .file = hash == 0 ? page : (page.parent_path() / target.substr(0, hash)).lexically_normal(),
                       .anchor = hash == std::string::npos ? "" : target.substr(hash + 1)});
    }
  }
  return links;
}

TEST(Links, LeadToFilesAndHeadings) {
  std::map<std::filesystem::path, std::set<std::string>> anchors;
  for (const auto& page : ManualPages()) anchors[page] = AnchorsOf(page);
  for (const auto& page : ManualPages()) {
    for (const auto& [where, file, anchor] : RelativeLinksOf(page)) {
      if (!std::filesystem::exists(file)) {
        ADD_FAILURE() << where << ": there is no file " << file.string();
      } else if (!anchor.empty() && !anchors[file].contains(anchor)) {
        ADD_FAILURE() << where << ": " << file.string() << " has no heading for #" << anchor;
      }
    }
  }
}

TEST(Links, TheReadmeListsEveryPage) {
  std::set<std::filesystem::path> listed;
  for (const ManualLink& link : RelativeLinksOf("README.md")) listed.insert(link.file);
  for (const auto& page : FilesUnder("docs", {".md"})) {
    if (!listed.contains(page)) ADD_FAILURE() << "Add " << page.string() << " to the table of pages in README.md";
  }
}

}  // namespace
}  // namespace muster
