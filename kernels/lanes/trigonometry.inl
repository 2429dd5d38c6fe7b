// sin and cos in double, within 3 ulp for any argument, and never outside [-1, 1].

inline constexpr double half_pi = 0x1.921fb54442d18p+0;

/// quadrant * pi/2 + rest, with |rest| at most about pi/4. Only two bits of the quadrant count.
template <class V>
struct Angle {
  V rest;
  BitsOf<V> quadrant;
};

/// Reduces a finite x of at least 2^40 in size (Payne and Hanek 1983). Its 53-bit mantissa is
/// multiplied by the 192 bits of 2/pi that make neither whole turns nor a negligible part.
TALLYWALK_RARE Angle<Lane<double>> reduce_huge_angle(double x) {
  constexpr u32 two_over_pi[] = {
      0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
      0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c,
      0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4,
      0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf,
      0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea,
      0x6bfb5fb1, 0x1f8d5d08, 0x56033046};
  constexpr int limbs = 6;
  const u64 bits = bit_cast<u64>(Lane<double>(x)).value;
  const u64 mantissa = (bits & ((u64{1} << 52) - 1)) | u64{1} << 52;
  const int first_bit = static_cast<int>(bits >> 52 & 0x7ff) - 1075 + 30;
  u32 product[limbs];
  u64 carry = 0;
  for (int k = limbs - 1; k >= 0; --k) {
    const u32* words = two_over_pi + first_bit / 32 + k;
    const u64 limb = (u64{words[0]} << 32 | words[1]) << first_bit % 32 >> 32;
    const u64 low = (mantissa & 0xffffffff) * limb + (carry & 0xffffffff);
    product[k] = static_cast<u32>(low);
    carry = (mantissa >> 32) * limb + (low >> 32) + (carry >> 32);
  }
  // Two bits count quadrants. A fraction over a half is taken from the next quadrant instead.
  const bool over_half = (product[0] >> 29 & 1) != 0;
  const u64 quadrant = (product[0] >> 30) + (over_half ? 1 : 0);
  Lane<double> fraction = 0.0;
  for (int k = limbs - 1; k >= 0; --k) {
    const u32 limb = (over_half ? ~product[k] : product[k]) & (k == 0 ? 0x3fffffffU : ~0U);
    fraction = fma(fraction, Lane<double>(0x1p-32), Lane<double>(limb));
  }
  return {fraction * (over_half == (x < 0) ? half_pi * 0x1p-30 : -half_pi * 0x1p-30),
          x < 0 ? 0 - quadrant : quadrant};
}

/// Mends the lanes of `angle` whose x is too large for `reduce_angle`, one by one.
template <DoubleLanes V>
TALLYWALK_RARE Angle<V> with_huge_angles(V x, Angle<V> angle) {
  using L = typename V::Lanes;
  double xs[L::count];
  double rests[L::count];
  u64 quadrants[L::count];
  store(x, xs);
  store(angle.rest, rests);
  store(angle.quadrant, quadrants);
  for (int k = 0; k < L::count; ++k) {
    const Lane<double> size = abs(Lane<double>(xs[k]));
    if (any((size >= 0x1p40) & is_finite(size))) {
      const Angle<Lane<double>> reduced = reduce_huge_angle(xs[k]);
      rests[k] = reduced.rest.value;
      quadrants[k] = reduced.quadrant.value;
    }
  }
  return {L::load(rests), L::load(quadrants)};
}

template <DoubleLanes V>
TALLYWALK_INLINE Angle<V> reduce_angle(const V& x) {
  const V rounded_k = fma(x, V(1 / half_pi), V(rounder));
  const V k = rounded_k - rounder;
  const V rest =
      fma(k, V(0x1.f1976b7ed8fbcp-110), fma(k, V(-0x1.1a62633145c07p-54), fma(k, V(-half_pi), x)));
  const Angle<V> angle = {rest, bit_cast<u64>(rounded_k)};
  return any(abs(x) >= 0x1p40) ? with_huge_angles(x, angle) : angle;
}

template <DoubleLanes V>
TALLYWALK_INLINE V sine_of(const Angle<V>& angle) {
  const V z = angle.rest * angle.rest;
  const V sine =
      fma(angle.rest * z,
          polynomial(z, {-0.16666666666666666, 0.0083333333333333315, -0.00019841269841264941,
                         2.7557319219243677e-06, -2.5052106199361819e-08, 1.6058526388142101e-10,
                         -7.5863895547052151e-13}),
          angle.rest);
  const V cosine = polynomial(
      z, {1.0, -0.5, 0.041666666666666637, -0.0013888888888880567, 2.4801587293531266e-05,
          -2.7557315510146373e-07, 2.0875877853611311e-09, -1.1367476269782768e-11});
  return flip_sign(select((angle.quadrant & u64{1}) == u64{0}, sine, cosine), angle.quadrant << 62);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V sin(const V& x) {
  return select(x == 0.0, x, sine_of(reduce_angle(x)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V cos(const V& x) {
  const Angle<V> angle = reduce_angle(x);
  return sine_of<V>({angle.rest, angle.quadrant + u64{1}});
}

/// sin(x pi/2), for |x| < 2^51.
template <DoubleLanes V>
TALLYWALK_INLINE V sin_of_quadrants(const V& x) {
  const V rounded_k = x + rounder;
  return sine_of<V>({(x - (rounded_k - rounder)) * half_pi, bit_cast<u64>(rounded_k)});
}
