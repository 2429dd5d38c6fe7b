#include "host/kinds/fit/reference/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/schedule/shared_work.hpp"

namespace tallywalk {
namespace {

double squared_distance(const Candidate& a, const Candidate& b) {
  return std::transform_reduce(a.position.begin(), a.position.end(), b.position.begin(), 0.0,
                               std::plus(), [](double x, double y) { return (x - y) * (x - y); });
}

/// Returns whether none of the nearest neighbours of point k comes before it in the list.
bool tops_its_neighbours(const std::vector<Candidate>& points, std::size_t k) {
  double nearest_higher = std::numeric_limits<double>::infinity();
  for (std::size_t other = 0; other < k; ++other) {
    nearest_higher = std::min(nearest_higher, squared_distance(points[k], points[other]));
  }
  std::size_t nearer = 0;
  for (std::size_t other = k + 1; other < points.size(); ++other) {
    nearer += squared_distance(points[k], points[other]) < nearest_higher ? 1 : 0;
  }
  return k == 0 || nearer >= 2 * points[k].position.size();
}

}  // namespace

std::vector<double> spread_position(std::size_t index, std::size_t dimensions) {
  double golden = 2;
  for (int round = 0; round < 40; ++round) {
    golden = std::pow(1 + golden, 1 / static_cast<double>(dimensions + 1));
  }
  std::vector<double> position(dimensions);
  auto step = static_cast<double>(index);
  for (double& coordinate : position) {
    step /= golden;
    const double share = std::fmod(0.5 + step, 1);
    coordinate = 2 * std::log(share / (1 - share));
  }
  return position;
}

std::vector<Candidate> spread_survey(const Surface& surface, std::size_t dimensions,
                                     std::size_t count) {
  constexpr double nothing = -std::numeric_limits<double>::infinity();
  std::vector<Candidate> points;
  for (std::size_t first = 0; points.empty() && first < 1000 * dimensions; first += count) {
    points.resize(count);
    for_each_shared(count, [&](std::size_t k) {
      std::vector<double> position = spread_position(first + k, dimensions);
      for (double& coordinate : position) {
        coordinate *= first > 0 && k % 2 == 1 ? 4 : 1;
      }
      points[k] = {position, surface(position, nothing)};
    });
    std::erase_if(points, [](const Candidate& point) { return !(point.log_density > nothing); });
  }
  return points;
}

std::vector<Candidate> local_maxima(const Surface& surface, std::vector<Candidate> points,
                                    std::size_t count) {
  std::ranges::stable_sort(points, std::greater(), &Candidate::log_density);
  std::vector<Candidate> peaks;
  for (std::size_t k = 0; k < points.size() && peaks.size() < count; ++k) {
    if (k < count / 2 || tops_its_neighbours(points, k)) {
      peaks.push_back(points[k]);
    }
  }
  for_each_shared(peaks.size(),
                  [&](std::size_t k) { peaks[k] = maximise(surface, peaks[k], 0.5, 0.01); });
  std::ranges::stable_sort(peaks, std::greater(), &Candidate::log_density);
  return peaks;
}

Candidate polished(const Surface& surface, Candidate peak, double tolerance) {
  for (int restart = 0; restart < 10; ++restart) {
    const double before = peak.log_density;
    peak = maximise(surface, peak, 0.1, tolerance);
    if (peak.log_density - before <= 100 * tolerance) {
      break;
    }
  }
  return peak;
}

}  // namespace tallywalk
