#include <gmock/gmock.h>

#include "host/io/plots/laws.hpp"
#include "host/io/plots/plot.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Also checks what holds for every page.
std::string page_of(const std::string& study, bool sampled = true) {
  const StudyFile file = StudyFile::parse(study);
  std::string page = (sampled ? file.run({.backend = Backend::cpu}) : file.exact()).html();
  for (const char* fault : {"nan ", " nan", "Minf", "Linf", "<script", "src=", "href=\"h"}) {
    EXPECT_THAT(page, Not(HasSubstr(fault)));
  }
  EXPECT_LT(page.find("class=\"status"), page.find("class=\"study\""));
  EXPECT_LT(page.find("class=\"study\""), page.find("<svg"));
  return page;
}

std::vector<std::string> labels(Axis axis, double low, double high) {
  axis.include(low);
  axis.include(high);
  axis.finish_range(0);
  std::vector<std::string> labels;
  for (const Tick& tick : axis.ticks()) {
    labels.push_back(tick.label);
  }
  return labels;
}

TEST(Page, TicksAreRoundAndDistinct) {
  using testing::ElementsAre;
  EXPECT_THAT(labels("x", -0.25, 0.31), ElementsAre("-0.2", "-0.1", "0", "0.1", "0.2", "0.3"));
  EXPECT_THAT(labels(Axis("x").use_integers(), 0, 2), ElementsAre("0", "1", "2"));
  EXPECT_THAT(labels(Axis("x").use_log(), 0.05, 200), ElementsAre("0.1", "1", "10", "100"));
  EXPECT_THAT(labels("x", 1e9, 1e9 + 40), testing::Contains("1.00000001e+09"));
}

TEST(Page, PointsStandWhereTheirTicksDo) {
  Plot plot("", "x", "y");
  plot.points({0, 5, 10}, {0, NAN, 1}, {"red"});
  const std::string svg = plot.svg();
  EXPECT_THAT(svg, AllOf(HasSubstr("M56.0 330.0h0M530.5 68.5h0"), HasSubstr("M530.5 330v5"),
                         HasSubstr("M56.0 68.5H")));
}

const std::string process = R"(kind = "birth-death"
birth = "a*n"
death = "b*n"
times = [0, 1, 2]
trajectories = 2000
)";

TEST(Page, BirthDeathHasItsBandPathsLawAndResiduals) {
  const std::string study = process + "parameters = { a = 1, b = 1 }";
  EXPECT_THAT(page_of(study),
              AllOf(HasSubstr("Verdict: agrees"), HasSubstr(">paths<"), HasSubstr(">95%<"),
                    HasSubstr("The law of N(t) at t = 2"), HasSubstr("Residuals")));
  EXPECT_THAT(page_of(study, false),
              AllOf(HasSubstr("nothing was sampled"), Not(HasSubstr("Residuals"))));
}

TEST(Page, LabelsStayText) {
  EXPECT_THAT(page_of(R"(kind = "markov-chain"
                         matrix = [[0.9, 0.1], [0.3, 0.7]]
                         states = ["<script>", "a&\"b"]
                         chains = 100
                         steps = 10)"),
              AllOf(HasSubstr(">&#60;script&#62;</text>"), HasSubstr(">a&#38;&#34;b</text>"),
                    HasSubstr("Distance from the target"), HasSubstr("Convergence: FAILED")));
}

TEST(Page, SamplersHaveTracesAutocorrelationAndPairs) {
  EXPECT_THAT(
      page_of(R"toml(kind = "gibbs"
                             updates = ["x ~ normal(y/2, 1)", "y ~ normal(x/2, 1)"]
                             initial = { x = 0, y = 0 }
                             chains = 64
                             steps = 100)toml"),
      AllOf(HasSubstr("Traces of y"), HasSubstr("Autocorrelation"), HasSubstr("y against x")));
}

TEST(Page, SweepHasCurvesAndAHeatMapDespiteFailedPoints) {
  EXPECT_THAT(page_of(process + "sweep = { a = [1, -1, 0.5], b = [1, 2] }"),
              AllOf(HasSubstr("exact lines"), HasSubstr("mean, sampled"),
                    HasSubstr("Of 6 points, 2 failed")));
}

/// The text between the first `before` and the next `after`.
std::string text_between(const std::string& text, const std::string& before,
                         const std::string& after) {
  const std::size_t begin = text.find(before) + before.size();
  return text.substr(begin, text.find(after, begin) - begin);
}

TEST(Page, PathsAreThoseOfTheRun) {
  // The mean of one trajectory is that trajectory, so its path must end at the last sampled point.
  for (const std::string method : {"events", "direct"}) {
    const std::string page = page_of(
        "kind = 'birth-death'\nbirth = '1000'\ntimes = [1, 2]\n"
        "trajectories = 1\nmethod = '" +
        method + "'");
    const std::string before = page.substr(0, page.find(R"(" fill="none" stroke="#555555")"));
    const std::string end_of_path = before.substr(before.rfind('L'));
    EXPECT_THAT(page, HasSubstr("M" + end_of_path.substr(1) + "h0")) << method;
  }
}

TEST(Page, EachPlotsLinkHoldsThatPlot) {
  const std::string page = page_of(process + "parameters = { a = 1, b = 1 }");
  const std::string url = text_between(page, "href=\"data:image/svg+xml;charset=utf-8,", "\"");
  std::string saved;
  for (std::size_t at = 0; at < url.size(); at += url[at] == '%' ? 3 : 1) {
    saved +=
        url[at] == '%' ? static_cast<char>(std::stoi(url.substr(at + 1, 2), nullptr, 16)) : url[at];
  }
  EXPECT_THAT(saved, testing::StartsWith("<svg xmlns="));
  EXPECT_EQ(saved, text_between(page, "<figure>", "<a download"));
  EXPECT_THAT(url, Not(HasSubstr("#")));
}

TEST(Page, OnlyLongTailsGetLogAxes) {
  const auto law = [](int states, auto weight) {
    SharesByBin shares{.edges = {0.5}};
    for (int state = 1; state <= states; ++state) {
      shares.edges.push_back(state + 0.5);
      shares.exact.push_back(weight(state));
    }
    return shares;
  };
  const SharesByBin power = law(5000, [](double j) { return 1 / (j * (j + 1)); });
  const SharesByBin geometric = law(90, [](double j) { return 0.1 * std::pow(0.9, j - 1); });
  EXPECT_TRUE(needs_log_axis(power.edges, power.exact));
  EXPECT_THAT(tail_plot("", "j", power), AllOf(HasSubstr(">0.0001<"), HasSubstr(">1000<")));
  EXPECT_FALSE(needs_log_axis(geometric.edges, geometric.exact));
  EXPECT_EQ(tail_plot("", "j", geometric), "");
}

TEST(Page, SweepPlotsEveryFigureAgainstEveryParameterThatIsUsed) {
  const std::string page = page_of(R"(kind = "birth-death"
birth = "a"
death = "b*n"
initial = "start"
times = [1]
stop_at = 9
sweep = { a = [1, 2], b = [0.01, 0.1, 1], start = [1, 2] })",
                                   false);
  EXPECT_THAT(page, AllOf(HasSubstr(">passage_mean<"), HasSubstr(">start</text>"),
                          HasSubstr(">0.01<"), HasSubstr(">0.1<")));
}

}  // namespace
}  // namespace tallywalk
