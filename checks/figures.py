"""The one way to write a number for people: in findings, in the terminal and in the report."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal

UNDEFINED = "-"
Span = tuple[float | None, float | None, float | None]
"""A value, and the two ends of its interval."""

_SOUND_DIGITS = 12
"""Digits beyond these depend on the order of a sum, and must not decide which way a value is rounded."""
_MOST_DIGITS = 6
"""However narrow an interval is."""
_EVERYDAY = (Decimal("1e-7"), Decimal("1e15"))
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Unit:
    """Writes the values of one quantity: `SHARE` as percentages, and `PLAIN` as they are."""

    is_share: bool = False
    decimals: int | None = None
    """None lets each value, or its interval, choose."""
    positive: str | None = None
    """The class that the values are about, where they would differ for the other one."""

    def named(self, metric: str) -> str:
        """Such as `error`, or `recall for class cat`."""
        return metric if self.positive is None else f"{metric} for class {self.positive}"

    def value(self, value: float | None, *, sign: bool = False) -> str:
        """Such as `7.4%` or `0.912`."""
        return UNDEFINED if value is None else self._digits(value, sign) + ("%" if self.is_share else "")

    def interval(self, value: float | None, low: float | None, high: float | None) -> str:
        """Such as `7.4% (5.9% to 9.4%)`."""
        unit = self.within(low, high)
        if value is None or low is None or high is None or low == high:
            return unit.value(value)
        return f"{unit.value(value)} ({unit.ends(low, high)})"

    def ends(self, low: float, high: float) -> str:
        """Such as `5.9% to 9.4%`."""
        unit = self.within(low, high)
        return f"{unit.value(_denoised(low, high))} to {unit.value(_denoised(high, low))}"

    def difference(
        self, value: float | None, low: float | None = None, high: float | None = None, *, sign: bool = False
    ) -> str:
        """Such as `4.4 points (2.9 to 6.4)`. With `sign`, or with an end below 0, the ends have signs."""
        if value is None:
            return UNDEFINED
        unit, points = self.within(low, high), " points" if self.is_share else ""
        if low is None or high is None or low == high:
            text = unit._digits(value, sign)
            return text + (points.removesuffix("s") if text.lstrip("+-") == "1" else points)
        low, high = _denoised(low, high), _denoised(high, low)
        ends = " to ".join(unit._digits(end, sign or low < 0) for end in (low, high))
        return f"{unit._digits(_denoised(value, high - low), sign)}{points} ({ends})"

    def exact(self, value: float) -> str:
        """A value that somebody set, such as a gate's bound, with all its digits and no more: `5%` or `0.125`."""
        return self.in_full(value).value(value)

    def in_full(self, value: float) -> "Unit":
        return replace(self, decimals=_decimals_of(self._scaled(value)))

    def cell(self, value: float) -> str:
        """A value of a user's column, which may be a year or a code: no padding zeros, and `2019`, not `2,019`."""
        text = self.value(value)
        if "." in text and "e" not in text:
            text = text.rstrip("0").removesuffix(".")
        return text.replace(",", "") if abs(value) < 10_000 else text

    def within(self, low: float | None, high: float | None) -> "Unit":
        """With the digits that this interval supports: two of its width. Digits that are already chosen stay."""
        if self.decimals is not None or low is None or high is None or not math.isfinite(high - low):
            return self
        ends = self._scaled(low), self._scaled(high)
        if ends[0] == ends[1]:
            return self
        most = _decimals_for(max(map(abs, ends)), _MOST_DIGITS)
        decimals = min(_place_of(ends[1] - ends[0], 2), most)
        return replace(self, decimals=max(decimals, 0) if self.is_share else decimals)

    def column(self, spans: Iterable[Span]) -> "Unit":
        """With the same digits for values that are read together: those that the middle one of them would get."""
        chosen = sorted(
            self.within(low, high)._decimals(self._scaled(value))
            for value, low, high in spans
            if value is not None and math.isfinite(value) and (value or low != high)
        )
        return replace(self, decimals=chosen[len(chosen) // 2]) if chosen else self

    def apart(self, *values: float | None) -> "Unit":
        """With enough digits that those of the values which differ are written differently."""
        scaled = sorted({self._scaled(v) for v in values if v is not None and math.isfinite(v)})
        if len(scaled) < 2:
            return self
        decimals = self._decimals(max(scaled, key=abs))
        if self.decimals is None and all(self._are_apart(a, b) for a, b in itertools.pairwise(scaled)):
            return self
        while len({_rounded(value, decimals) for value in scaled}) < len(scaled):
            decimals += 1
        return replace(self, decimals=decimals)

    def roughly(self, *values: float | None) -> "Unit":
        """As `apart`, for measured values that have no interval: large ones keep three digits, not all."""
        sizes = [abs(self._scaled(v)) for v in values if v and math.isfinite(v)]
        if self.decimals is None and sizes and min(sizes) >= 1000:
            return replace(self, decimals=_place_of(min(sizes), 3)).apart(*values)
        return self.apart(*values)

    def _are_apart(self, a: Decimal, b: Decimal) -> bool:
        coarser = min(self._decimals(a), self._decimals(b))
        return not (a and b) or _rounded(a, coarser) != _rounded(b, coarser)

    def _scaled(self, value: float) -> Decimal:
        if self.is_share:
            value = round(value, _SOUND_DIGITS) * 100
        return Decimal(f"{value:.{_SOUND_DIGITS}g}")

    def _decimals(self, scaled: Decimal) -> int:
        if self.decimals is not None:
            return self.decimals
        if not self.is_share:
            return _decimals_for(scaled, 3) if scaled else 0
        if scaled in (0, 100):
            return 0
        gap, digits = (abs(100 - scaled), 1) if scaled > 50 else (abs(scaled), 2)
        return max(1, _decimals_of(_rounded(gap, _decimals_for(gap, digits))))

    def _digits(self, value: float, sign: bool) -> str:
        plus = "+" if sign else "-"
        if not math.isfinite(value):
            return f"{value:{plus}}"
        if not (scaled := self._scaled(value)):
            return "0"
        whole = 100 if self.is_share else 1
        if self.is_share and scaled == whole:
            return f"{whole:{plus}}"
        decimals = self._decimals(scaled)
        if not _EVERYDAY[0] <= abs(scaled) < _EVERYDAY[1]:
            digits = min(max(decimals + scaled.adjusted(), 2), _SOUND_DIGITS - 1)
            return f"{scaled:{plus}.{digits if abs(scaled) < 1 else 2}e}"
        # Neither nothing nor everything may be an effect of rounding.
        while not (shown := _rounded(scaled, decimals)) or scaled < shown == whole:
            decimals += 1
        return f"{shown:{plus},f}"


PLAIN = Unit()
SHARE = Unit(is_share=True)


def _rounded(value: Decimal, decimals: int) -> Decimal:
    return _ROUNDING.quantize(value, Decimal(1).scaleb(-decimals))


def _place_of(size: Decimal, digits: int) -> int:
    """The decimals that give `size` so many digits: -3 rounds to thousands."""
    return digits - 1 - Context(prec=digits, rounding=ROUND_HALF_UP).plus(size).adjusted()


def _decimals_for(size: Decimal, digits: int) -> int:
    """The same, but with the whole part in full."""
    return max(0, _place_of(size, digits))


def _decimals_of(value: Decimal) -> int:
    return max(0, -int(value.normalize().as_tuple().exponent)) if value.is_finite() else 0


def _denoised(value: float, beside: float) -> float:
    """0, for what is only the noise of a sum of values as large as `beside`."""
    return 0.0 if math.isfinite(beside) and abs(value) < 1e-9 * abs(beside) else value


def turned(span: Span) -> Span:
    """A difference as a size, for a sentence that gives its direction in words."""
    value, low, high = span
    if value is None or value >= 0:
        return span
    return -value, None if high is None else -high, None if low is None else -low


def listed(names: Iterable[str], most: int = 5) -> str:
    """Such as `A, B and C`, or `A, B and 7 more`."""
    shown = list(names)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def precise(value: float) -> str:
    """What a user's own query returns, where nothing says how many digits matter: up to six."""
    if not math.isfinite(value):
        return PLAIN.value(value)
    return PLAIN.exact(round(value, _decimals_for(Decimal(value), _MOST_DIGITS)))


def between(low: float, high: float, unit: Unit = PLAIN) -> str:
    """A range of a user's column, such as `0.25 to 0.5`."""
    unit = unit.apart(low, high)
    return " to ".join(dict.fromkeys([unit.cell(low), unit.cell(high)]))


def percents(*shares: float) -> list[str]:
    """Shares that one sentence sets against each other."""
    return list(map(SHARE.apart(*shares).value, shares))


def percent(value: float | None) -> str:
    return SHARE.value(value)


def rough_percent(value: float) -> str:
    """For a share that is only estimated: `35%`."""
    return replace(SHARE, decimals=0 if value >= 0.1 else None).value(value)


def whole(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z,.0f}"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def probability(p_value: float | None) -> str:
    """A p-value, to two digits."""
    if p_value is None:
        return UNDEFINED
    return _down_to(p_value, 4 if p_value < 0.01 else 3 if p_value < 0.1 else 2)


def distance(value: float | None) -> str:
    """Between two distributions."""
    return UNDEFINED if value is None else _down_to(value, 3) if value else "0"


def _down_to(value: float, decimals: int) -> str:
    """With fixed decimals, for a quantity whose size no longer matters below those."""
    least = Decimal(1).scaleb(-decimals)
    sound = Decimal(f"{value:.{_SOUND_DIGITS}g}")
    return f"<{least}" if sound < least else f"{_rounded(sound, decimals)}"


def p_text(p_value: float | None) -> str:
    return "p < 0.0001" if p_value is not None and p_value < 1e-4 else f"p = {probability(p_value)}"
