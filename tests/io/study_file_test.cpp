#include "tallywalk/study_file.hpp"

#include <nlohmann/json.hpp>
#include "host/io/labels.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

const std::string study = R"(kind = "birth-death"
birth = "r*n"
times = [1.0]
trajectories = 10
)";
const std::string parameters = "[parameters]\nr = 0.5\n";

BirthDeathResult solved(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return std::get<BirthDeathResult>(StudyFile::parse(text, overrides).exact().result());
}

std::vector<double> grid(const std::string& times) {
  return solved(study + parameters, {"times=" + times}).times;
}

TEST(StudyFile, GridsIncludeBothEnds) {
  EXPECT_EQ(grid("{ from = 0, to = 1, count = 11 }")[3], 0.3);
  EXPECT_EQ(grid("{ from = 2, to = 4 }"), (std::vector{2.0, 3.0, 4.0}));
  EXPECT_EQ(grid("{ from = 0.01, to = 10, count = 4, log = true }"),
            (std::vector{0.01, 0.1, 1.0, 10.0}));
  EXPECT_EQ(grid("2.5"), std::vector{2.5});
}

TEST(StudyFile, ErrorNamesTheLineTheValueAndTheCure) {
  EXPECT_THAT([] { solved(study + "initail = 3\n" + parameters); },
              fails_with("study:5: initail", "initail = 3", "did you mean initial?"));
  EXPECT_THAT([] { solved(study); }, fails_with("study:2: birth uses r", "[parameters]"));
  EXPECT_THAT([] { solved(study + "death = mu*n\n"); }, fails_with("study:5", "in quotes"));
  EXPECT_THAT([] { solved(study + "seed\u00A0= 1\n"); }, fails_with("study:5", "no-break space"));
}

TEST(StudyFile, BadValuesAreRefused) {
  for (const auto& [assignment, words] : std::map<std::string, std::string>{
           {"kind=birth-deth", "did you mean birth-death?"},
           {"times=[-1]", "not negative"},
           {"times=[2, 1]", "increasing"},
           {"times={ from = 0, to = 1, count = 1e12 }", "limit"},
           {"times={ from = 0, to = 0.5 }", "count"},
           {"times={ from = 0, to = 1, count = 3, log = true }", "above 0"},
           {"trajectories=2.5", "whole number"},
           {"trajectories=-1", "from 0"},
           {"initial=r", "0.5, which is no whole number"},
           {"initial={ states = [1, 2], weights = [1] }", "one weight for each"},
           {"initial={ poison = 2 }", "did you mean poisson?"},
           {"method=fast", "one of auto, events, direct"},
           {"model=linear", "keep one or the other"},
           {"parameters.r=nan", "a number"},
           {"parameters.rr=1", "did you mean r?"},
           {"data=none.csv", "there is no file"}}) {
    EXPECT_THAT([override = assignment] { solved(study + parameters, {override}); },
                fails_with("--set " + assignment, words));
  }
}

TEST(StudyFile, KeyThatSlippedUnderParametersIsAnError) {
  EXPECT_THAT([] { solved(study + parameters + "initial = 5\n"); },
              fails_with("study:7", "move it above [parameters]"));
}

TEST(StudyFile, UnusedParameterGetsANote) {
  EXPECT_THAT(solved(study + parameters + "k = 5\n").notes,
              testing::Contains("No formula uses the parameter k."));
}

TEST(StudyFile, AnErrorWithoutABetterHintExplainsItsKey) {
  EXPECT_THAT([] { solved(study + "stationary = 1\n" + parameters); },
              fails_with("true or false", "stationary is whether to compute the long-run laws"));
  EXPECT_THAT([] { StudyFile::parse("kind = 'markov-chain'").exact(); },
              fails_with("matrix is missing", "walk.csv", "it is the transition matrix"));
}

TEST(StudyFile, ChoicesAreReadInAnyCase) {
  const auto understood = [](const std::string& text) {
    return nlohmann::json::parse(StudyFile::parse(text).run().json())["study"];
  };
  for (const auto& [words, rest] : std::map<std::string, std::string>{
           {"kind = 'Birth-Death'\nmethod = 'EVENTS'\nmodel = 'Yule'\n",
            "times = [1]\ntrajectories = 5\nparameters = { lambda = 1 }"},
           {"kind = 'markov-chain'\ncurrent_state = 'Rows'\n",
            "matrix = [[0, 1], [1, 0]]\nchains = 2\nsteps = 2"},
           {"kind = 'discrete-metropolis'\nproposal = 'Uniform'\nmethod = 'TABLE'\n",
            "target = [1, 2]\nchains = 2\nsteps = 2"},
           {"kind = 'gibbs'\ninitial = 'Stationary'\n",
            "variables = ['x']\nmean = [0]\ncovariance = [[1]]\nchains = 2\nsteps = 8"}}) {
    EXPECT_EQ(understood(words + rest), understood(lower_case(words) + rest));
  }
}

TEST(StudyFile, DeepNestingOfAnyFormIsRefused) {
  const auto repeated = [](const std::string& piece) {
    std::string text;
    for (int k = 0; k < 60'000; ++k) {
      text += piece;
    }
    return text;
  };
  const std::string key = repeated("a.") + "a";
  for (const std::string& text :
       {key + " = 1", "[" + key + "]", "[[" + key + "]]", "x = { " + key + " = 1 }",
        repeated("\"=\" . ") + "a = 1", repeated("'#'.") + "a = 1",
        "x = { y = \"\"\"\\\"\"\"\"\", " + key + " = 1 }", "x = " + repeated("["),
        "x = " + repeated("{ a = ")}) {
    EXPECT_THAT([&] { StudyFile::parse(text); }, fails_with("study:1")) << text.substr(0, 40);
  }
  EXPECT_THROW(solved(study + parameters, {"times={ " + key + " = 1 }"}), InputError);
}

TEST(StudyFile, DotsInNumbersTextAndCommentsAreNoNesting) {
  std::string sum = "0";
  std::string times = "0.0";
  for (int k = 1; k <= 40; ++k) {
    sum += " + 0.5";
    times += ", " + std::to_string(k) + ".5";
  }
  const BirthDeathResult result =
      solved("# it's " + sum + "\nkind = 'birth-death'\ninitial = 0\nbirth = '" + sum +
             "'\ndeath = \"0*(" + sum + ")\"\ntimes = [" + times + "]");
  EXPECT_NEAR(result.exact->mean[1], 20 * 1.5, 1e-9);
}

TEST(StudyFile, AHintNeverOffersAnotherModel) {
  const auto with_model = [](const std::string& name) {
    return [name] { solved("kind = 'birth-death'\ntimes = [1]\nmodel = '" + name + "'"); };
  };
  for (const char* name : {"sir", "si", "seir", "mm2", "erlang-c", "linear-birth"}) {
    EXPECT_THAT(with_model(name), testing::ThrowsMessage<InputError>(testing::AllOf(
                                      testing::HasSubstr("kind = \"reactions\""),
                                      testing::Not(testing::HasSubstr("did you mean")))));
  }
  EXPECT_THAT(with_model("logisitc"), fails_with("did you mean logistic?"));
}

TEST(StudyFile, ParametersMayBeFormulasInEachOtherInAnyOrder) {
  const BirthDeathResult result = solved(study + "[parameters]\nr = 'log(g)'\ng = '2*h'\nh = 1.5");
  EXPECT_NEAR(result.exact->mean[0], 3, 1e-12);
  EXPECT_THAT(result.notes, testing::IsEmpty());
}

TEST(StudyFile, BadFormulasOfParametersAreRefused) {
  const std::string head = study + "[parameters]\n";
  for (const auto& [lines, words] : std::map<std::string, std::string>{
           {"r = 'a'\na = '2*r'", "a uses r uses a"},
           {"r = 'r + 1'", "depends on itself"},
           {"r = '2*n'", "uses n"},
           {"r = 'sqrt(a)'\na = -1", "undefined"},
           {"r = 1\nmethod = 'events'", "move method above [parameters]"},
           {"r = 1\nunused = '2*h'\n[sweep]\nh = [1, 2]", "no formula uses h"}}) {
    EXPECT_THAT([text = head + lines] { solved(text); }, fails_with(words));
  }
}

}  // namespace
}  // namespace tallywalk
