#pragma once

// As much of Markdown as the manual's tests need.

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "formats/document.h"

namespace muster {

struct MarkdownPage {
  struct Line {
    int number = 0;
    std::string text;
  };
  struct CodeBlock {
    std::string language;
    std::vector<Line> lines;
  };

  std::vector<Line> prose;
  std::vector<CodeBlock> blocks;
};

inline MarkdownPage ReadMarkdown(const std::filesystem::path& path) {
  static const RE2 kFence(" *```(\\w*)");
  MarkdownPage page;
  std::istringstream file(ReadTextFile(path));
  bool in_block = false;
  for (MarkdownPage::Line line{.number = 1}; std::getline(file, line.text); ++line.number) {
    if (std::string language; RE2::FullMatch(line.text, kFence, &language)) {
      in_block = !in_block;
      if (in_block) page.blocks.push_back({.language = language});
    } else {
      (in_block ? page.blocks.back().lines : page.prose).push_back(line);
    }
  }
  return page;
}

// What the pattern's one group takes at each match.
inline std::vector<std::string> FindAll(std::string_view text, const RE2& pattern) {
  std::vector<std::string> found;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string match; RE2::FindAndConsume(&rest, pattern, &match);) found.push_back(match);
  return found;
}

// The files at any depth whose extension is one of these, in order.
inline std::vector<std::filesystem::path> FilesUnder(const std::filesystem::path& folder,
                                                     const std::vector<std::string>& extensions) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (std::ranges::count(extensions, entry.path().extension().string()) > 0) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace muster
