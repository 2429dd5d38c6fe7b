#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "host/io/number.hpp"
#include "host/io/text_file.hpp"
#include "host/kinds/finite_chain/input/matrix_file.hpp"
#include "host/kinds/finite_chain/model/stochastic_matrix.hpp"

namespace tallywalk {
namespace {

/// A `Scanner` reads the words of a file, and skips its % comments.
class Scanner {
 public:
  Scanner(std::string_view text, const std::string& file) : rest_(text), file_(file) {}

  /// Returns the next word, which is empty at the end of the file.
  std::string_view word() {
    bool in_comment = false;
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const char next = rest_.front();
      in_comment = next == '%' || (in_comment && next != '\n' && next != '\r');
      if (!in_comment && !is_space(next)) {
        break;
      }
      line_ += next == '\n' ? 1 : 0;
    }
    const std::string_view word(rest_.begin(), std::ranges::find_if(rest_, is_space));
    rest_.remove_prefix(word.size());
    return word;
  }

  double number(std::string_view text) const {
    const auto value = parse_number(text);
    if (!value) {
      fail(text.empty() ? "the file ends before all its entries are given"
                        : fmt::format("\"{}\" is not a number", shortened(text)),
           text.empty() ? "check the sizes on its first line of numbers" : "");
    }
    return *value;
  }

  std::size_t whole_number(const char* what, std::size_t least, std::size_t most) {
    const std::string_view text = word();
    const double value = number(text);
    if (value < static_cast<double>(least) || value > static_cast<double>(most) ||
        value != std::floor(value)) {
      fail(fmt::format("{} is {}", what, shortened(text)),
           fmt::format("it must be a whole number from {} to {}", least, most));
    }
    return static_cast<std::size_t>(value);
  }

  [[noreturn]] void fail(std::string message, std::string hint) const {
    fail_in_file(file_, line_, std::move(message), std::move(hint));
  }

 private:
  static bool is_space(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

  std::string_view rest_;
  const std::string& file_;
  std::size_t line_ = 1;
};

struct Banner {
  bool coordinate;
  /// A pattern lists which entries are not 0, and gives no values.
  bool pattern;
  bool symmetric;
};

Banner read_banner(Scanner& scanner) {
  const auto one_of = [&](std::initializer_list<std::string_view> known) {
    std::string word = lower_case(scanner.word());
    if (std::ranges::count(known, word) == 0) {
      scanner.fail(fmt::format("the first line has \"{}\" where {} belongs", shortened(word),
                               fmt::join(known.begin(), known.end(), " or ")),
                   "it reads, for example, %%MatrixMarket matrix coordinate real general");
    }
    return word;
  };
  one_of({"matrixmarket"});
  one_of({"matrix"});
  const bool coordinate = one_of({"coordinate", "array"}) == "coordinate";
  const std::string field =
      coordinate ? one_of({"real", "double", "integer", "unsigned-integer", "pattern"})
                 : one_of({"real", "double", "integer", "unsigned-integer"});
  return {coordinate, field == "pattern", one_of({"general", "symmetric"}) == "symmetric"};
}

}  // namespace

TransitionMatrix parse_matrix_market(std::string_view text, const std::string& file) {
  Scanner scanner(text.substr(text.starts_with("%%") ? 2 : 0), file);
  const Banner banner = read_banner(scanner);
  TransitionMatrix matrix{.size = scanner.whole_number("the number of rows", 1, max_states),
                          .is_pattern = banner.pattern};
  scanner.whole_number("the number of columns", matrix.size, matrix.size);
  const auto read_entry = [&](std::uint32_t row, std::uint32_t column) {
    const std::string_view word = banner.pattern ? "1" : scanner.word();
    if (const double value = scanner.number(word); value != 0) {
      count_digits(word, matrix.digits);
      matrix.entries.push_back({row, column, value});
      if (banner.symmetric && row != column) {
        matrix.entries.push_back({column, row, value});
      }
    }
    if (matrix.entries.size() > max_matrix_entries) {
      scanner.fail(fmt::format("the matrix has over {} entries", max_matrix_entries), "");
    }
  };
  if (banner.coordinate) {
    const std::size_t count = scanner.whole_number("the number of entries", 1, max_matrix_entries);
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t row = scanner.whole_number("a row", 1, matrix.size);
      read_entry(row - 1, scanner.whole_number("a column", 1, matrix.size) - 1);
    }
  } else {
    // An array goes down its columns, and a symmetric one holds the lower triangle.
    for (std::uint32_t column = 0; column < matrix.size; ++column) {
      for (std::uint32_t row = banner.symmetric ? column : 0; row < matrix.size; ++row) {
        read_entry(row, column);
      }
    }
  }
  if (!scanner.word().empty()) {
    scanner.fail("the file goes on after its last entry",
                 "check the sizes on its first line of numbers");
  }
  return matrix;
}

}  // namespace tallywalk
