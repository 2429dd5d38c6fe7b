// What every descriptor in the list of kinds must hold.
#include "host/kinds/kinds.hpp"

#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "host/io/csv_text.hpp"
#include "host/io/json.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

/// The names in the first column of those tables of a page whose heading there ends in "key".
std::set<std::string> documented_keys(const std::string& page) {
  std::set<std::string> names;
  std::istringstream lines(contents("docs/" + page));
  const std::regex name(R"(`\[?(\w+)\]?`)");
  bool in_table = false;
  for (std::string line; std::getline(lines, line);) {
    const std::string cell = line.substr(0, line.find('|', 1));
    in_table = cell.starts_with("|") && (in_table || cell.ends_with(" key "));
    for (std::sregex_iterator at(cell.begin(), cell.end(), name), end; in_table && at != end;
         ++at) {
      names.insert((*at)[1]);
    }
  }
  return names;
}

TEST(Kinds, TheDocsListTheDeclaredKeysAndNoOthers) {
  std::map<std::string, Keys> by_page = {{"studies.md", common_keys()}};
  by_page["studies.md"].push_back({"kind", Key::choice, ""});
  for (const Kind& kind : kinds()) {
    by_page[kind.page] = by_page[kind.page] + kind.keys;
  }
  for (const auto& [page, keys] : by_page) {
    std::set<std::string> declared;
    std::ranges::transform(keys, std::inserter(declared, declared.end()), &Key::name);
    std::set<std::string> documented = documented_keys(page);
    EXPECT_THAT(documented, testing::IsSupersetOf(declared)) << page;
    // A page may also say what a key of every study means for its kind.
    for (const Key& key : common_keys()) {
      declared.insert(key.name);
    }
    EXPECT_THAT(documented, testing::IsSubsetOf(declared)) << page;
  }
}

TEST(Kinds, EachKeyIsDeclaredOnceAndItsDefaultHasItsType) {
  for (const Kind& kind : kinds()) {
    StudyDocument document("", "study");
    const StudyReader reader(document, kind.keys, true);
    std::set<std::string> names;
    for (const Key& key : kind.keys + common_keys()) {
      EXPECT_TRUE(names.insert(key.name).second) << kind.name << " repeats " << key.name;
      if (!key.fallback.empty()) {
        reader.get(key.name);
      }
    }
    EXPECT_NO_THROW(reader.check_keys()) << kind.name;
  }
}

TEST(Kinds, AResultsOwnTableAppearsInEveryForm) {
  Result result = exact(BirthDeathStudy{{"1", "0"}, {.times = {1}}});
  outcome(result).tables.push_back({"above", {"time", "share"}, {{1, 0.25}, {2, 0.5}}});
  Json fields;
  add_all_fields(fields, result);
  EXPECT_EQ(fields["above"].dump(), R"({"time":[1.0,2.0],"share":[0.25,0.5]})");
  EXPECT_THAT(whole_summary(result), testing::HasSubstr("above\n  time  share\n     1   0.25\n"));
  std::map<std::string, std::string> files;
  TidyTables tables([&](const std::string& name, const std::vector<std::string>& columns) {
    files[name] = csv_header(columns);
    return [&text = files[name]](std::span<const Cell> row) { append_csv_line(text, row); };
  });
  add_all_tables(tables, result);
  EXPECT_EQ(files["above"], "time,share\n1,0.25\n2,0.5\n");
}

}  // namespace
}  // namespace tallywalk
