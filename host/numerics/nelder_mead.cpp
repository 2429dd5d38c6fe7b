#include "host/numerics/nelder_mead.hpp"

#include <algorithm>
#include <limits>

namespace tallywalk {
namespace {

using Position = std::vector<double>;

constexpr double no_floor = -std::numeric_limits<double>::infinity();

/// `from` + `share` (`to` - `from`).
Position along(Position from, const Position& to, double share) {
  for (std::size_t k = 0; k < from.size(); ++k) {
    from[k] += share * (to[k] - from[k]);
  }
  return from;
}

/// Replaces the lowest of the sorted `corners`, or else draws them all towards the highest. The
/// moves are gentler in more dimensions, where the classic ones flatten the simplex.
void improve(const Surface& surface, std::vector<Candidate>& corners) {
  const std::size_t others = corners.size() - 1;
  const double gentleness = 1 / std::max(2.0, static_cast<double>(others));
  Candidate& lowest = corners.back();
  Position centre = corners[0].position;
  for (std::size_t k = 1; k < others; ++k) {
    centre = along(centre, corners[k].position, 1 / static_cast<double>(k + 1));
  }
  const auto probe = [&](double share, double floor) {
    const Position position = along(centre, lowest.position, share);
    return Candidate{position, surface(position, floor)};
  };
  const Candidate mirrored = probe(-1, lowest.log_density);
  if (mirrored.log_density > corners[0].log_density) {
    lowest = std::ranges::max(mirrored, probe(-1 - 2 * gentleness, mirrored.log_density), {},
                              &Candidate::log_density);
    return;
  }
  if (mirrored.log_density > corners[others - 1].log_density) {
    lowest = mirrored;
    return;
  }
  const double to_beat = std::max(mirrored.log_density, lowest.log_density);
  const double side = mirrored.log_density > lowest.log_density ? -1 : 1;
  if (const Candidate nearer = probe(side * (0.75 - gentleness / 2), to_beat);
      nearer.log_density > to_beat) {
    lowest = nearer;
    return;
  }
  for (std::size_t k = 1; k < corners.size(); ++k) {
    corners[k].position = along(corners[k].position, corners[0].position, gentleness);
    corners[k].log_density = surface(corners[k].position, no_floor);
  }
}

}  // namespace

Candidate maximise(const Surface& surface, const Candidate& start, double size, double tolerance) {
  const std::size_t dimensions = start.position.size();
  std::vector<Candidate> corners(dimensions + 1, start);
  for (std::size_t k = 0; k < dimensions; ++k) {
    corners[k].position[k] += size;
    corners[k].log_density = surface(corners[k].position, no_floor);
  }
  for (std::size_t move = 0; move < 300 * dimensions; ++move) {
    std::ranges::stable_sort(corners, std::greater(), &Candidate::log_density);
    if (corners.front().log_density - corners.back().log_density <= tolerance) {
      break;
    }
    improve(surface, corners);
  }
  return std::ranges::max(corners, {}, &Candidate::log_density);
}

}  // namespace tallywalk
