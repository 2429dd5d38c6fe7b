// Draws and log densities of a distribution that is chosen at run time. Parameters past its
// number are ignored.

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_from(Family family, StreamOf<V>& stream, const V& a, const V& b,
                               const V& c = not_a_number<V>()) {
  switch (family) {
#define TALLYWALK_CASE(name, ...) \
  case Family::name:              \
    return draw_##name(stream, __VA_ARGS__);
    TALLYWALK_DISTRIBUTIONS(TALLYWALK_CASE)
#undef TALLYWALK_CASE
    case Family::flat:
      break;
  }
  return not_a_number<V>();
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V log_density_of(Family family, const V& x, const V& a, const V& b,
                                    const V& c = not_a_number<V>()) {
  switch (family) {
#define TALLYWALK_CASE(name, ...) \
  case Family::name:              \
    return name##_log_density(x, __VA_ARGS__);
    TALLYWALK_DISTRIBUTIONS(TALLYWALK_CASE)
#undef TALLYWALK_CASE
    case Family::flat:
      break;
  }
  return not_a_number<V>();
}
