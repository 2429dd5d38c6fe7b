// A program that uses Eigen itself, with other vector instructions than tallywalk's own Eigen has.
#include <Eigen/Dense>
#include <tallywalk/tallywalk.hpp>

#include "check.hpp"

int main() {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Identity(40, 40);
  matrix = (2 * matrix).partialPivLu().inverse() * matrix;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(matrix);
  check(spectrum.eigenvalues()[0] == 0.5, "the program's own Eigen works");

  for (const char* model : {"kind = 'markov-chain'\nmatrix = [[0.9, 0.1], [0.5, 0.5]]",
                            "kind = 'gibbs'\nvariables = ['x', 'y']\ninitial = 'stationary'\n"
                            "mean = [0, 0]\ncovariance = [[1, 0.5], [0.5, 1]]"}) {
    const auto report = tallywalk::StudyFile::parse(model, {"chains=1000", "steps=100"}).run();
    check(report.outcome().verdict->status == tallywalk::Verdict::Status::agrees,
          "and so does tallywalk's");
  }
}
