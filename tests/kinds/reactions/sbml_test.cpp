// Reading SBML, from small files that the tests write.
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "config.hpp"
#include "tests/kinds/reactions/support.hpp"

namespace tallywalk {
namespace {

std::string math(const std::string& content) {
  return "<math xmlns='http://www.w3.org/1998/Math/MathML'>" + content + "</math>";
}

std::string applied(const std::string& operation, const std::string& arguments) {
  return fmt::format("<apply><{}/>{}</apply>", operation, arguments);
}

const std::string sbml_time =
    "<csymbol definitionURL='http://www.sbml.org/sbml/symbols/time'>t</csymbol>";

/// The lists of a level 2 model with one compartment, `cell`, of size 2.
struct SbmlParts {
  std::string functions = {};
  std::string species =
      "<species id='A' compartment='cell' initialAmount='40'/>"
      "<species id='B' compartment='cell' initialConcentration='1.5'/>";
  std::string parameters = "<parameter id='k' value='1' constant='false'/>";
  std::string assignments = {};
  std::string rules = {};
  std::string constraints = {};
  std::string attributes = "reversible='false'";
  std::string law = math(applied("times", "<ci>k</ci><ci>A</ci>"));
  std::string events = {};

  std::string text() const {
    const auto list = [](const char* name, const std::string& content) {
      return content.empty() ? "" : fmt::format("<listOf{0}>{1}</listOf{0}>", name, content);
    };
    const std::string reaction =
        fmt::format("<reaction id='turn' {}>{}{}<kineticLaw>{}</kineticLaw></reaction>", attributes,
                    list("Reactants", "<speciesReference species='A'/>"),
                    list("Products", "<speciesReference species='B'/>"), law);
    return "<sbml xmlns='http://www.sbml.org/sbml/level2/version4' level='2' version='4'><model>" +
           list("FunctionDefinitions", functions) +
           list("Compartments", "<compartment id='cell' size='2'/>") + list("Species", species) +
           list("Parameters", parameters) + list("InitialAssignments", assignments) +
           list("Rules", rules) + list("Constraints", constraints) + list("Reactions", reaction) +
           list("Events", events) + "</model></sbml>";
  }
};

class Sbml : public testing::Test {
 protected:
  void SetUp() override {
    if (!built_with_sbml) {
      EXPECT_THAT([&] { ReactionNetwork::read_sbml(path_); }, fails_with("has no libSBML"));
      GTEST_SKIP() << "the build has no libSBML";
    }
  }
  void TearDown() override { std::filesystem::remove(path_); }

  /// The exact means at t = 1 of a study of this file.
  ReactionExact exact_of(const std::string& sbml, const std::string& keys = {}) const {
    std::ofstream(path_) << "<?xml version='1.0' encoding='UTF-8'?>\n" << sbml;
    const std::string study = fmt::format("model = '{}'\ntimes = [1]\n{}", path_.string(), keys);
    return *std::get<ReactionResult>(network_file(study, 1).exact().result()).exact;
  }
  double mean_of(const SbmlParts& parts, const std::string& species,
                 const std::string& keys = {}) const {
    return at_end(exact_of(parts.text(), keys), species).mean;
  }
  void expect_refusal(const std::string& sbml, const std::string& words) const {
    EXPECT_THAT([&] { exact_of(sbml); }, fails_with(words));
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / fmt::format("tallywalk-{}.xml", getpid());
};

TEST_F(Sbml, SymbolsAreConcentrationsAndTheStudyOverrides) {
  EXPECT_NEAR(mean_of({}, "B"), 43 - 40 * std::exp(-0.5), 1e-8);
  EXPECT_NEAR(mean_of({}, "A", "initial.A = 10\nparameters = { k = 3, cell = 4 }"),
              10 * std::exp(-0.75), 1e-8);
}

TEST_F(Sbml, FunctionsAndLocalParametersAreWrittenOut) {
  const SbmlParts parts = {
      .functions = "<functionDefinition id='scale'>" +
                   math("<lambda><bvar><ci>x</ci></bvar><bvar><ci>y</ci></bvar>" +
                        applied("times", "<ci>x</ci><ci>y</ci>") + "</lambda>") +
                   "</functionDefinition>",
      .law = math("<apply><ci>scale</ci><ci>k</ci><ci>A</ci></apply>") +
             "<listOfParameters><parameter id='k' value='4'/></listOfParameters>"};
  EXPECT_NEAR(mean_of(parts, "A"), 40 * std::exp(-2), 1e-8);
  EXPECT_NEAR(mean_of(parts, "A", "parameters.turn_k = 2"), 40 * std::exp(-1), 1e-8);
}

TEST_F(Sbml, AnInitialAssignmentIsMadeOnceAndARuleAlways) {
  SbmlParts parts = {.assignments = "<initialAssignment symbol='k'>" +
                                    math(applied("divide", "<ci>A</ci><cn>10</cn>")) +
                                    "</initialAssignment>"};
  parts.species += "<species id='all' compartment='cell'/>";
  parts.rules = "<assignmentRule variable='all'>" + math(applied("plus", "<ci>A</ci><ci>B</ci>")) +
                "</assignmentRule>";
  EXPECT_NEAR(mean_of(parts, "A"), 40 * std::exp(-1), 1e-8);
  EXPECT_NEAR(mean_of(parts, "all"), 43, 1e-8);
}

TEST_F(Sbml, ItsNamesMayBeOurs) {
  const SbmlParts parts = {
      .parameters =
          "<parameter id='t' value='3'/><parameter id='pi' value='2'/>"
          "<parameter id='exp' value='0.5'/><parameter id='inf' value='1'/>",
      .law = math(applied("times",
                          "<ci>t</ci><ci>pi</ci><ci>exp</ci><ci>inf</ci><ci>A</ci>"
                          "<piecewise><piece><cn>1</cn>" +
                              applied("lt", sbml_time + "<cn>0.5</cn>") +
                              "</piece><otherwise><cn>0</cn></otherwise></piecewise>"))};
  EXPECT_NEAR(mean_of(parts, "A"), 40 * std::exp(-0.75), 1e-8);
}

TEST_F(Sbml, EventsAssignConcentrationsAndParameters) {
  const auto event = [](const std::string& moment, const std::string& id, const char* value) {
    return fmt::format(
        "<event><trigger>{}</trigger><listOfEventAssignments><eventAssignment "
        "variable='{}'>{}</eventAssignment></listOfEventAssignments></event>",
        math(applied("geq", sbml_time + "<cn>" + moment + "</cn>")), id,
        math(fmt::format("<cn>{}</cn>", value)));
  };
  // In level 2, a trigger that holds from the start never fires.
  const SbmlParts parts = {.events = event("0", "k", "9") + event("0.25", "A", "5") +
                                     event("0.75", "k", "0")};
  EXPECT_NEAR(mean_of(parts, "A"), 10 * std::exp(-0.25), 1e-8);
}

TEST_F(Sbml, ANetRateIsSplitOnlyIfItIsAPlainDifference) {
  SbmlParts parts = {
      .attributes = "",
      .law = math(applied("times", "<ci>cell</ci>" + applied("minus", "<ci>A</ci><ci>B</ci>")))};
  EXPECT_NEAR(mean_of(parts, "A"), 21.5 + 18.5 * std::exp(-2), 1e-8);
  parts.law = math(applied("times", "<ci>A</ci>" + applied("minus", "<ci>A</ci><cn>1</cn>")));
  expect_refusal(parts.text(), "the reversible reaction turn");
}

TEST_F(Sbml, WhatCannotBeExactIsRefusedByName) {
  const std::string one = math("<cn>1</cn>");
  expect_refusal(SbmlParts{.rules = "<rateRule variable='k'>" + one + "</rateRule>"}.text(),
                 "a rate rule for k");
  expect_refusal(
      SbmlParts{.rules = "<algebraicRule>" + math("<ci>k</ci>") + "</algebraicRule>"}.text(),
      "an algebraic rule");
  expect_refusal(
      SbmlParts{.constraints = "<constraint>" + math("<true/>") + "</constraint>"}.text(),
      "a constraint");
  expect_refusal(SbmlParts{.attributes = "fast='true'"}.text(), "the fast reaction turn");
  expect_refusal(SbmlParts{.law = math(applied("arctan", "<ci>A</ci>"))}.text(), "arctan");
  expect_refusal(SbmlParts{.law = math("<apply><csymbol definitionURL='http://www.sbml.org/sbml/"
                                       "symbols/delay'>d</csymbol><ci>A</ci><cn>1</cn></apply>")}
                     .text(),
                 "the function delay");
  expect_refusal(SbmlParts{.species = "<species id='A' compartment='cell' initialAmount='0.75'/>"
                                      "<species id='B' compartment='cell' initialAmount='0'/>"}
                     .text(),
                 "A = 0.75");
  expect_refusal(SbmlParts{.events = "<event id='late'><trigger>" + math("<true/>") +
                                     "</trigger><delay>" + one +
                                     "</delay><listOfEventAssignments><eventAssignment "
                                     "variable='k'>" +
                                     one + "</eventAssignment></listOfEventAssignments></event>"}
                     .text(),
                 "a delay in the event late");
  expect_refusal(SbmlParts{.law = math("<ci>missing</ci>")}.text(), "no valid SBML");
  expect_refusal("<html/>", "SBML");
}

TEST_F(Sbml, Level3HasBoundarySpeciesAndNamedStoichiometries) {
  const std::string head =
      "<sbml xmlns='http://www.sbml.org/sbml/level3/version2/core' level='3' version='2'";
  const std::string body =
      "><model><listOfCompartments><compartment id='c' constant='true'/></listOfCompartments>"
      "<listOfSpecies><species id='Source' compartment='c' initialAmount='2.5' constant='true' "
      "hasOnlySubstanceUnits='true' boundaryCondition='true'/><species id='t' compartment='c' "
      "initialAmount='0' constant='false' hasOnlySubstanceUnits='true' boundaryCondition='false'/>"
      "</listOfSpecies><listOfReactions><reaction id='r' reversible='false'><listOfReactants>"
      "<speciesReference species='Source' stoichiometry='1' constant='true'/></listOfReactants>"
      "<listOfProducts><speciesReference id='n' species='t' stoichiometry='3' constant='true'/>"
      "</listOfProducts><kineticLaw>" +
      math("<ci>Source</ci>") + "</kineticLaw></reaction></listOfReactions></model></sbml>";
  const ReactionExact exact = exact_of(head + body);
  EXPECT_NEAR(at_end(exact, "t").mean, 7.5, 1e-8);
  EXPECT_EQ(at_end(exact, "Source").mean, 2.5);
  expect_refusal(head +
                     " xmlns:comp='http://www.sbml.org/sbml/level3/version1/comp/version1' "
                     "comp:required='true'" +
                     body,
                 "comp");
}

}  // namespace
}  // namespace tallywalk
