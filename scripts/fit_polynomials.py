"""Prints the constants of kernels/lanes and kernels/random/words.inl. Needs mpmath.

Each polynomial interpolates its function at Chebyshev nodes, which is within a small factor of
the best uniform fit. Coefficients are printed from the constant term up.
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.prec = 1400
Function = Callable[[mp.mpf], mp.mpf]


def fit(
    name: str, function: Function, low: float, high: float, terms: int, digits: int = 17
) -> None:
    with mp.workprec(300):
        # The shift keeps a node off the removable singularity at 0.
        coefficients, error = mp.chebyfit(
            lambda x: function(x + 1e-25), [low, high], terms, error=True
        )
    listed = ", ".join(f"{float(c):.{digits}g}" for c in reversed(coefficients))
    print(f"{name} (error {float(error):.1e}): {listed}")


def split(name: str, value: mp.mpf, parts: int) -> None:
    pieces: list[float] = []
    for _ in range(parts):
        pieces.append(float(value - mp.fsum(pieces)))
    print(f"{name}: {', '.join(piece.hex() for piece in pieces)}")


def atanh_tail(z: mp.mpf) -> mp.mpf:
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def stirling(z: mp.mpf) -> mp.mpf:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x + 1) - (x + 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.erfc(x) * mp.exp(x * x)


def main() -> None:
    fit("atanh", atanh_tail, 0, 0.0295, 8)
    fit("atanh for pow", lambda z: (atanh_tail(z) - mp.mpf(2) / 3) / z, 0, 0.0295, 8)
    fit("exp", lambda r: (mp.expm1(r) - r) / r**2, -0.3466, 0.3466, 11)
    fit("softplus", lambda r: mp.exp(-r), -0.3466, 0.3466, 11)
    fit("sin", lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z, 0, 0.62, 7)
    fit("cos", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, 0, 0.62, 7)
    fit("lgamma", lambda u: mp.loggamma(2 + u) / u, -0.5, 0.5, 19)
    fit("stirling", stirling, 0, 1 / 64, 6)
    fit("erf", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), 0, 0.25, 10)
    fit("erfc", scaled_erfc, -5 / 7, 1 - 1e-9, 26)
    fit("float log", lambda f: -mp.log1p(f) / f, -1 / 3, 1 / 3, 9, 9)
    fit("float sin", lambda z: mp.sqrt(2 / z) * mp.sinpi(mp.sqrt(z) / 2), 0, 1, 5, 9)
    fit("float cos", lambda z: mp.sqrt(2) * mp.cospi(mp.sqrt(z) / 2), 0, 1, 5, 9)
    split("log 2", mp.log(2), 2)
    split("2/3", mp.mpf(2) / 3, 2)
    split("pi/2", mp.pi / 2, 3)
    bits = f"{int(mp.ldexp(2 / mp.pi, 37 * 32)):0296x}"
    print("2/pi:", ", ".join("0x" + bits[k : k + 8] for k in range(0, len(bits), 8)))


if __name__ == "__main__":
    main()
