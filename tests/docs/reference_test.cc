// Holds docs/reference.md against the code: each names all that the other does, and nothing else.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <boost/pfr/core.hpp>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "formats/document.h"
#include "formats/json.h"
#include "objects/config.h"
#include "objects/own_keys.h"
#include "tests/docs/markdown.h"

namespace muster {
namespace {

constexpr const char* kReferencePage = "docs/reference.md";

// Each name, with where it was found.
using Names = std::map<std::string, std::string>;

struct ReferenceRow {
  std::string where;
  std::vector<std::string> cells;
};

// Of all the tables under a heading.
std::vector<ReferenceRow> RowsUnder(const std::string& heading) {
  static const RE2 kHeading("(#+) (.*)");
  static const RE2 kCell(R"(\|((?:\\\||[^|])*))");
  std::vector<ReferenceRow> rows;
  size_t depth = 0;  // Of the heading, while under it.
  for (const auto& [number, text] : ReadMarkdown(kReferencePage).prose) {
    if (std::string marks, title; RE2::FullMatch(text, kHeading, &marks, &title)) {
      if (marks.size() <= depth) break;
      if (title == heading) depth = marks.size();
    }
    if (depth > 0 && text.starts_with('|'))
      rows.push_back({fmt::format("{}:{}", kReferencePage, number), FindAll(text, kCell)});
  }
  return rows;
}

// The names in backquotes in one column of those rows. In a cell, `.b` after `x.a` means `x.b`.
Names ListedUnder(const std::string& heading, size_t column = 0) {
  static const RE2 kName("`([^`]+)`");
  Names names;
  for (const auto& [where, cells] : RowsUnder(heading)) {
    std::string parent;
    for (std::string name : FindAll(cells.at(column), kName)) {
      if (name.starts_with('.')) {
        name.insert(0, parent);
      } else {
        parent = name.substr(0, name.rfind('.'));
      }
      names.emplace(name, where);
    }
  }
  return names;
}

// In a listed name, a word in capitals after a dot, as in `traits.NAME.labels`, stands for any word.
bool StandsFor(const std::string& listed, const std::string& name) {
  static const RE2 kPlaceholder(R"(\.[A-Z]+\b)");
  if (listed == name || !RE2::PartialMatch(listed, kPlaceholder)) return listed == name;
  std::string pattern = RE2::QuoteMeta(listed);
  RE2::GlobalReplace(&pattern, kPlaceholder, ".[^.]+");
  return RE2::FullMatch(name, pattern);
}

void ExpectListed(const Names& in_code, const Names& listed, const std::string& heading) {
  EXPECT_FALSE(in_code.empty()) << "This test found nothing in the code for " << heading;
  for (const auto& found : in_code) {
    if (std::ranges::any_of(listed, [&](const auto& row) { return StandsFor(row.first, found.first); })) continue;
    ADD_FAILURE() << fmt::format("Add a row for `{}` to {}, under {}. It is in {}.", found.first, kReferencePage,
                                 heading, found.second);
  }
}

void ExpectInCode(const Names& listed, const Names& in_code) {
  for (const auto& row : listed) {
    if (std::ranges::any_of(in_code, [&](const auto& found) { return StandsFor(row.first, found.first); })) continue;
    ADD_FAILURE() << fmt::format("{}: the code has no `{}`. Correct it or take it out.", row.second, row.first);
  }
}

void ExpectSame(const Names& in_code, const Names& listed, const std::string& heading) {
  ExpectListed(in_code, listed, '"' + heading + '"');
  ExpectInCode(listed, in_code);
}

// Source files by path, without their comments.
const std::map<std::string, std::string>& Sources() {
  static const auto sources = [] {
    const RE2 comment(R"((?m)(?:^|\s)(?://|# ).*$)");
    std::map<std::string, std::string> texts;
    for (const char* folder : {"src", "deploy/chart/templates"}) {
      for (const auto& file : FilesUnder(folder, {".cc", ".h", ".yaml", ".tpl"})) {
        RE2::GlobalReplace(&(texts[file] = ReadTextFile(file)), comment, "");
      }
    }
    return texts;
  }();
  return sources;
}

// What the pattern's one group takes in the files whose path starts with `prefix`.
Names InSources(std::string_view prefix, const RE2& pattern) {
  Names names;
  for (const auto& [path, text] : Sources()) {
    if (!path.starts_with(prefix)) continue;
    for (const std::string& name : FindAll(text, pattern)) names.emplace(name, path);
  }
  return names;
}

std::vector<Document> Crds() {
  std::vector<Document> crds;
  for (const auto& file : FilesUnder("deploy/chart/crds", {".yaml"}))
    crds.push_back(ParseDocuments(ReadTextFile(file), file).at(0));
  return crds;
}

std::string KindOfCrd(const Document& crd) { return std::string(crd.root()["spec"]["names"]["kind"].String()); }

TEST(Reference, HasEveryLabelAndAnnotation) {
  Names in_code = InSources("", R"(\b(muster\.dev/[a-z][a-z0-9-]+))");
  in_code.erase("muster.dev/v1");
  in_code.merge(InSources("src", R"("([a-z]+\.muster\.dev/))"));
  Names listed;
  for (const auto& [key, where] : ListedUnder("Labels and annotations")) {
    // Of a key such as `job.muster.dev/ID`, the code has only the prefix.
    listed.emplace(key.starts_with("muster.dev/") ? key : key.substr(0, key.find('/') + 1), where);
  }
  ExpectSame(in_code, listed, "Labels and annotations");
}

TEST(Reference, NoKeyThatUsersSetIsTakenForAMisspelling) {
  const Names listed = ListedUnder("Set by users");
  EXPECT_FALSE(listed.empty());
  for (const auto& [key, where] : listed) {
    EXPECT_TRUE(OwnKey{.key = key}.known()) << "Add " << key << " to kKnownKeyNames in src/objects/own_keys.cc";
  }
}

// The paths to a schema's leaves. Types that Kubernetes defines count as leaves, and so does the copy of a Queue's
// spec.
void AddFields(const Json& schema, const std::string& path, const std::string& file, Names& fields) {
  const bool is_whole = schema["properties"]["matchLabels"] || path.ends_with(".tolerations") ||
                        path == "status.conditions" || path == "status.inForce";
  if (!is_whole && schema["properties"]) {
    for (const auto& [name, field] : schema["properties"].Fields())
      AddFields(field, fmt::format("{}{}{}", path, path.empty() ? "" : ".", name), file, fields);
  } else if (!is_whole && schema["items"]["properties"]) {
    AddFields(schema["items"], path + "[]", file, fields);
  } else if (const Json entry = schema["additionalProperties"];
             entry.type() == Json::Type::kObject && entry["properties"]) {
    AddFields(entry, path + ".NAME", file, fields);
  } else {
    fields.emplace(path, file);
  }
}

TEST(Reference, HasEveryFieldOfEveryCrd) {
  for (const Document& crd : Crds()) {
    Names fields;
    for (const Json& version : crd.root()["spec"]["versions"].Items())
      AddFields(version["schema"]["openAPIV3Schema"], "", "deploy/chart/crds", fields);
    ExpectSame(fields, ListedUnder(KindOfCrd(crd)), KindOfCrd(crd));
  }
}

// A place in the config file: its path as the reference spells it, and the JSON that goes before and after its value.
struct ConfigPlace {
  std::string path;
  std::string before;
  std::string after;

  ConfigPlace Key(const std::string& key) const {
    return {path.empty() ? key : path + '.' + key, fmt::format(R"({}{{"{}": )", before, key), '}' + after};
  }
  ConfigPlace Item() const { return {path + "[]", before + '[', ']' + after}; }
};

// The keys that the real reader takes at a place, which it lists when it meets one that is like none of them.
std::vector<std::string> KeysTakenAt(const ConfigPlace& place) {
  const ConfigPlace unknown = place.Key("????????");
  try {
    ParseSettings(unknown.before + '1' + unknown.after, "config");
  } catch (const InputError& error) {
    std::string keys;
    if (RE2::PartialMatch(error.what(), R"(unknown key: expected (.*), found "\?+")", &keys))
      return FindAll(keys, R"((\w+)(?:, | or |$))");
  }
  return {};
}

void AddConfigKeys(const ConfigPlace& place, Names& keys) {
  // A section, a list of sections, or a mapping from names of the user's choice to sections.
  for (const ConfigPlace& section : {place, place.Item(), place.Key("NAME")}) {
    const std::vector<std::string> taken = KeysTakenAt(section);
    for (const std::string& key : taken) AddConfigKeys(section.Key(key), keys);
    if (!taken.empty()) return;
  }
  keys.emplace(place.path, "src/objects/config*.cc");
}

TEST(Reference, HasEveryConfigKey) {
  Names keys;
  AddConfigKeys({}, keys);
  ExpectSame(keys, ListedUnder("Config keys"), "Config keys");
}

#ifdef __clang__  // g++ 12 crashes when Boost.PFR counts the fields of Settings.
// Compares field by field, so that a new setting needs no code here.
template <typename T>
bool SameSetting(const T& a, const T& b) {
  if constexpr (requires { a.has_value(); }) {
    return a.has_value() == b.has_value() && (!a || SameSetting(*a, *b));
  } else if constexpr (requires { a.second; }) {
    return a.first == b.first && SameSetting(a.second, b.second);
  } else if constexpr (std::ranges::range<T>) {
    return std::ranges::equal(a, b, [](const auto& x, const auto& y) { return SameSetting(x, y); });
  } else if constexpr (requires { a == b; }) {
    return a == b;
  } else {
    const auto same = [&](const auto&... x) {
      return std::apply([&](const auto&... y) { return (SameSetting(x, y) && ...); }, boost::pfr::structure_tie(b));
    };
    return std::apply(same, boost::pfr::structure_tie(a));
  }
}

// A default that is one value in backquotes must change nothing when the file gives it.
TEST(Reference, GivesTheTrueDefaults) {
  int checked = 0;
  for (const auto& [where, cells] : RowsUnder("Config keys")) {
    std::string key;
    std::string value;
    // The keys of a list's entries and of named sections cannot stand alone.
    if (!RE2::FullMatch(cells.at(0), R"( `((?:[a-z]\w*\.)*[a-z]\w*)` )", &key) ||
        !RE2::FullMatch(cells.at(1), " `([^`]+)` ", &value))
      continue;
    ConfigPlace section;
    for (const std::string& parent : FindAll(key, R"((\w+)\.)")) section = section.Key(parent);
    std::string beside;
    if (section.path == "rescheduling.timeWindows") beside = "zones: {night: '22:00-06:00'}, ";
    if (section.path == "rescheduling.load.prometheus") beside = "url: 'http://localhost', ";
    // Alone, the first delay would set the second too.
    if (key == "holds.starvationDelay") value += ", multiNodeStarvationDelay: 30m";
    const auto read = [&](const std::string& entry) {
      return ParseSettings(fmt::format("---\n{}{{{}{}}}{}", section.before, beside, entry, section.after), "config");
    };
    EXPECT_TRUE(SameSetting(read(""), read(key.substr(key.rfind('.') + 1) + ": " + value)))
        << where << ": the default of " << key << " is not " << value;
    ++checked;
  }
  EXPECT_GT(checked, 20);
}
#endif

TEST(Reference, HasEveryReasonCode) {
  Names codes = InSources("src/model/reason_code.cc", R"re("([A-Z]\w+)")re");
  codes.merge(InSources("src", R"re(Stoppage\{\s*"(\w+)")re"));
  codes.merge(InSources("src/engine/explain", R"re(\.code = [^;"]*"(\w+)")re"));
  ExpectSame(codes, ListedUnder("Reasons"), "Reasons");
}

// The reasons of events and conditions are plain strings, so this goes by how the code is written.
Names ReasonWords() {
  const RE2 word(R"re("([A-Z][a-z]+(?:[A-Z][a-z]*)*)")re");
  // The engine reads no objects, so nearly every such word in it is a reason.
  Names words = InSources("src/engine", word);
  // Elsewhere, only those that follow `Notice{` or are assigned to a reason.
  Names statements = InSources("src", R"((?:\bNotice\{|\breason =\s)([^;]*);)");
  statements.merge(InSources("src/cli", R"(\bkReasons =([^;]*);)"));
  for (const auto& [statement, path] : statements) {
    for (const std::string& each : FindAll(statement, word)) words.emplace(each, path);
  }
  // `DryRun` is an ending of other reasons, and no user sees the last.
  for (const char* other : {"Of", "Pod", "NotReady", "DryRun", "GracePeriodCut"}) words.erase(other);
  for (const auto& [cause, path] : InSources("src/health", word)) words.erase(cause);  // docs/health.md has those.
  return words;
}

TEST(Reference, HasEveryEventAndCondition) {
  Names listed = ListedUnder("Events");
  listed.merge(ListedUnder("Conditions"));
  listed.merge(ListedUnder("Conditions", /*column=*/2));

  Names written = InSources("src", R"re("((?:muster\.dev/)?[A-Z]\w+)")re");
  // The agent puts these together from a GPU's health.
  for (const char* joined : {"GpuHealthy", "GpuBurnInPending"}) written.emplace(joined, "src/agent");
  ExpectInCode(listed, written);

  Names in_code = ReasonWords();
  in_code.merge(InSources("src", R"re("(muster\.dev/[A-Z]\w+)")re"));
  for (const Document& crd : Crds()) in_code.erase("muster.dev/" + KindOfCrd(crd));
  listed.merge(ListedUnder("Reasons"));
  ExpectListed(in_code, listed, R"("Events" or "Conditions" (if it is neither, leave it out in ReasonWords))");
}

TEST(Reference, HasEveryMetric) {
  ExpectSame(InSources("src", R"re("(muster_\w+)")re"), ListedUnder("Metrics"), "Metrics");
}

}  // namespace
}  // namespace muster
