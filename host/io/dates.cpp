#include "host/io/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <utility>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr double no_date = std::numeric_limits<double>::quiet_NaN();
constexpr double seconds_a_day = 86'400;

/// The positions of the year, the month and the day among the three fields of a date.
struct Order {
  std::size_t year, month, day;
};
constexpr std::array<Order, 3> orders = {{{2, 1, 0}, {2, 0, 1}, {0, 1, 2}}};

/// What a cell means under each of the `orders`, or NaN where it makes no sense.
using Readings = std::array<double, orders.size()>;
constexpr Readings no_readings = {no_date, no_date, no_date};

/// A number in a date. The name of a month has no digits.
struct Field {
  int value = 0;
  std::size_t digits = 0;
};

/// Takes the pieces of a cell off its front.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool skip(std::string_view piece) {
    const bool found = rest_.starts_with(piece);
    rest_.remove_prefix(found ? piece.size() : 0);
    return found;
  }
  std::string_view run_of(std::string_view characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(run.size());
    return run;
  }
  std::string_view word() { return run_of("abcdefghijklmnopqrstuvwxyz"); }
  /// The value is that of the first nine digits.
  Field number() {
    const std::string_view digits = run_of("0123456789");
    Field field{0, digits.size()};
    for (const char digit : digits.substr(0, 9)) {
      field.value = 10 * field.value + (digit - '0');
    }
    return field;
  }

 private:
  std::string_view rest_;
};

/// Returns the position from 1 of the name that `word` spells or abbreviates, or 0.
int position_of(std::string_view word, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find_if(
      names, [&](std::string_view name) { return word.size() >= 3 && name.starts_with(word); });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

/// Returns the seconds that a zone such as "z" or "+01:00" is ahead of UTC.
double zone_offset(Scanner& scanner) {
  const int sign = scanner.skip("+") ? 1 : scanner.skip("-") ? -1 : 0;
  if (sign == 0) {
    const std::string_view name = scanner.word();
    return name.empty() || name == "z" || name == "utc" || name == "gmt" ? 0 : no_date;
  }
  const Field hours = scanner.number();
  const int both = hours.digits == 4 ? hours.value
                   : hours.digits == 2
                       ? 100 * hours.value + (scanner.skip(":") ? scanner.number().value : 0)
                       : 9999;
  const int minutes = both / 100 * 60 + both % 100;
  return both <= 1400 ? 60.0 * sign * minutes : no_date;
}

/// Reads a time such as "13:05", "1:05:30 pm" or "13:05:30.25+01:00" as a share of a day in UTC.
double time_of_day(std::string_view text) {
  Scanner scanner(text);
  int hour = scanner.number().value;
  const Field minute = scanner.skip(":") ? scanner.number() : Field{};
  double second = scanner.skip(":") ? scanner.number().value : 0;
  if (scanner.skip(".")) {
    const Field fraction = scanner.number();
    second += fraction.value / std::pow(10.0, std::min<std::size_t>(fraction.digits, 9));
  }
  scanner.run_of(" ");
  const bool is_afternoon = scanner.skip("pm");
  if ((is_afternoon || scanner.skip("am")) && hour <= 12) {
    hour = hour % 12 + (is_afternoon ? 12 : 0);
  }
  scanner.run_of(" ");
  const double offset = zone_offset(scanner);
  const bool is_valid = hour <= 24 && minute.digits == 2 && minute.value < 60 && second < 61;
  return is_valid && scanner.at_end()
             ? (3600.0 * hour + 60.0 * minute.value + second - offset) / seconds_a_day
             : no_date;
}

/// Returns the numbers and the month's name of a date, or nothing if anything else is in it.
std::vector<Field> fields_of(std::string_view text) {
  std::vector<Field> fields;
  for (Scanner scanner(text); !scanner.at_end(); scanner.run_of(" ,./-")) {
    if (const Field number = scanner.number(); number.digits > 0) {
      fields.push_back(number);
      continue;
    }
    const std::string_view word = scanner.word();
    const int month =
        position_of(word, {"january", "february", "march", "april", "may", "june", "july", "august",
                           "september", "october", "november", "december"});
    const int weekday = position_of(
        word, {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
    const auto fillers = {"st", "nd", "rd", "th", "of", "t", "at"};
    if (month > 0) {
      fields.push_back({month, 0});
    } else if (weekday == 0 && std::ranges::count(fillers, word) == 0) {
      return {};
    }
  }
  return fields;
}

/// Splits "20200301" into its fields, and gives "2020-03" and "March 2020" the first day.
std::vector<Field> completed(std::vector<Field> fields, std::string_view text) {
  if (fields.size() == 1 && fields[0].digits == 8) {
    const int all = fields[0].value;
    const bool is_recent = all >= 1800'00'00 && all < 2200'00'00;
    return {{all / 10'000, is_recent ? 4U : 0U}, {all / 100 % 100, 2}, {all % 100, 2}};
  }
  if (fields.size() == 2 && (fields[0].digits == 0 || fields[1].digits == 0 || text.size() == 7)) {
    if (fields[1].digits == 4) {
      std::swap(fields[0], fields[1]);
    }
    // With a dot, as in 2001.02, the two fields are a decimal number.
    const bool is_numeric = fields[1].digits > 0;
    const bool may_be_other = is_numeric && text.find('.') != std::string_view::npos;
    if (fields[0].digits == 4 && !may_be_other) {
      fields.push_back({1, 2});
    }
  }
  return fields;
}

double days_of(const std::vector<Field>& fields, const Order& order) {
  using namespace std::chrono;
  const auto [y, m, d] = std::array{fields[order.year], fields[order.month], fields[order.day]};
  if ((y.digits != 2 && y.digits != 4) || m.digits > 2 || d.digits == 0 || d.digits > 2) {
    return no_date;
  }
  // Two digits stand for 1969 to 2068, as in POSIX.
  const int century = y.digits == 4 ? 0 : y.value < 69 ? 2000 : 1900;
  const year_month_day date{year(century + y.value), month(m.value), day(d.value)};
  return date.ok() ? static_cast<double>(sys_days(date).time_since_epoch().count()) : no_date;
}

Readings readings_of(std::string_view cell) {
  const std::string lower = lower_case(cell);
  std::string_view text = lower;
  double time = 0;
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos && colon > 0) {
    const std::size_t hour = text.find_last_not_of("0123456789", colon - 1) + 1;
    time = time_of_day(text.substr(hour));
    text = text.substr(0, hour);
  }
  const std::vector<Field> fields = completed(fields_of(text), text);
  if (fields.size() != 3) {
    return no_readings;
  }
  Readings readings;
  std::ranges::transform(orders, readings.begin(),
                         [&](const Order& order) { return days_of(fields, order) + time; });
  // Nobody writes the month first with dots, or a short year first with dots or a month's name.
  const bool has_name = std::ranges::count(fields, 0U, &Field::digits) > 0;
  const bool has_dots = !has_name && text.find('.') != std::string_view::npos;
  readings[1] = has_dots ? no_date : readings[1];
  readings[2] = (has_dots || has_name) && fields[0].digits != 4 ? no_date : readings[2];
  return readings;
}

bool has_reading(const Readings& readings) {
  return std::ranges::any_of(readings, [](double days) { return !std::isnan(days); });
}

/// Whether a cell is a season such as "2015/16", which for 2000 to 2011 looks like a month.
bool is_season(std::string_view cell) {
  const std::vector<Field> fields = fields_of(cell);
  return fields.size() == 2 && fields[0].digits == 4 &&
         (fields[0].value + 1) % 100 == fields[1].value;
}

[[noreturn]] void refuse(const DataTable& table, std::size_t column, std::size_t row,
                         const std::string& problem) {
  InputError error(fmt::format("the date \"{}\" {}", shortened(table.text(column, row)), problem),
                   "data", "write the dates year first, as in 2020-03-31");
  error.locate(table.place(row));
  throw InputError(error);
}

/// Returns the readings of a column's cells, or none if it holds numbers or seasons.
std::vector<Readings> column_readings(const DataTable& table, std::size_t column) {
  std::vector<Readings> cells;
  bool has_dates = false;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string text = table.text(column, row);
    const bool is_read = has_reading(cells.emplace_back(readings_of(text)));
    has_dates |= is_read && !is_season(text) && std::isnan(table.columns[column][row]);
  }
  // Numbers such as 20200301 are dates only if all of them are.
  const bool all_dates = std::ranges::all_of(cells, has_reading);
  return has_dates || (all_dates && !cells.empty() && !is_season(table.text(column, 0)))
             ? cells
             : std::vector<Readings>();
}

}  // namespace

std::optional<std::vector<double>> read_dates(const DataTable& table, std::size_t column) {
  const std::vector<Readings> cells = column_readings(table, column);
  if (cells.empty()) {
    return std::nullopt;
  }
  // A cell that has only one meaning, such as an ISO date among others, holds under any order.
  const auto meaning = [&](std::size_t row, std::size_t order) {
    const bool is_year_first = std::isnan(cells[row][0]) && std::isnan(cells[row][1]) &&
                               table.text(column, row).find_first_not_of("0123456789") >= 4;
    return cells[row][is_year_first ? 2 : order];
  };
  std::vector<std::size_t> possible = {0, 1, 2};
  for (std::size_t row = 0; row < cells.size(); ++row) {
    std::erase_if(possible, [&](std::size_t order) {
      return has_reading(cells[row]) && std::isnan(meaning(row, order));
    });
    if (possible.empty()) {
      refuse(table, column, row, "has its day, month and year in another order than earlier rows");
    }
  }
  std::vector<double> days(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    days[row] = meaning(row, possible.front());
    for (const std::size_t order : possible) {
      if (has_reading(cells[row]) && meaning(row, order) != days[row]) {
        refuse(table, column, row,
               fmt::format("may be {} or {}, and no row tells the day from the month or the year",
                           format_date(days[row]), format_date(meaning(row, order))));
      }
    }
  }
  return days;
}

bool is_date(std::string_view text) {
  return has_reading(readings_of(text));
}

std::optional<double> parse_date(std::string_view text) {
  std::optional<double> found;
  for (const double days : readings_of(text)) {
    if (!std::isnan(days) && std::exchange(found, days).value_or(days) != days) {
      return std::nullopt;
    }
  }
  return found;
}

std::string format_date(double days) {
  using namespace std::chrono;
  const sys_seconds moment{seconds(std::llround(days * seconds_a_day))};
  const sys_days midnight = floor<std::chrono::days>(moment);
  const year_month_day date(midnight);
  const hh_mm_ss time(moment - midnight);
  const std::string text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return moment == midnight ? text
                            : fmt::format("{} {:02}:{:02}:{:02}", text, time.hours().count(),
                                          time.minutes().count(), time.seconds().count());
}

}  // namespace tallywalk
