// Matrices of transition or proposal probabilities, as their authors wrote them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace tallywalk {

/// These limit the states of a finite chain, and the entries other than 0 in its matrix.
inline constexpr std::size_t max_states = std::size_t{1} << 21;
inline constexpr std::size_t max_matrix_entries = std::size_t{1} << 25;

/// This says whether entry (i, j) is the chance of going from i to j (`rows`) or from j to i
/// (`columns`). `automatic` lets the sums decide, and is an error where they cannot.
enum class CurrentState { automatic, rows, columns };

/// The most decimals, and the most significant digits, that a matrix's entries were printed with.
struct PrintedDigits {
  int decimals = 0;
  int significant = 0;
};

/// A square matrix of probabilities or percentages. Sums that miss 1 by no more than the rounding
/// of its digits explains are normalised.
struct TransitionMatrix {
  /// Rows and columns count from 0.
  struct Entry {
    std::uint32_t row = 0;
    std::uint32_t column = 0;
    double value = 0;
  };

  std::size_t size = 0;
  /// Entries may come in any order. Those left out are 0, and repeated ones add up.
  std::vector<Entry> entries = {};
  CurrentState current_state = CurrentState::automatic;
  /// There is one label for each state, or there are none.
  std::vector<std::string> labels = {};
  /// The digits are needed only for trailing zeros, which the values do not show.
  PrintedDigits digits = {};
  /// A pattern only says which moves are possible. The moves from a state are then equally likely.
  bool is_pattern = false;

  /// Returns the matrix with these rows, as they are laid out on paper.
  static TransitionMatrix dense(const std::vector<std::vector<double>>& rows,
                                CurrentState current_state = CurrentState::automatic);
};

/// Reads a CSV or Matrix Market file. docs/tables.md lists the accepted forms.
TransitionMatrix read_matrix(const std::filesystem::path& path);

}  // namespace tallywalk
