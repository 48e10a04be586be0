//! Sines, cosines and angles, in radians.

use super::Fx;
use super::wide::{self, alternating_series, fraction, scale, table};

/// π in Q2.62, which is also π/2 in Q1.63.
const PI: u64 = 0xc90f_daa2_2168_c235;
/// 1/2π in Q0.96, enough to find the phase of the largest angle to 64 bits.
const TURNS_PER_RADIAN: i128 = 0x28be_60db_9391_054a_7f09_d5f4;
/// A quarter of a turn in Q0.64.
const QUARTER_TURN: u64 = 1 << 62;

/// (π/2)ⁿ/n! for odd n in Q1.63: the Taylor series of the sine of a fraction of a quarter turn.
const SINE_COEFFICIENTS: [u64; 9] = {
    let mut coefficient = PI;
    table!(9, |term| {
        if term > 0 {
            coefficient = 4 * scale(scale(coefficient / (2 * term * (2 * term + 1)) as u64, PI), PI);
        }
        coefficient
    })
};

/// atan(i/16) in Q2.62, summed from atan(i/16) - atan((i - 1)/16) = atan(16 / (256 + i(i - 1))).
const ANGLE_OF_STEP: [u64; 17] = {
    let mut angle = 0;
    table!(17, |step| {
        if step > 0 {
            angle += small_angle::<8>(fraction(16, 256 + step * (step - 1)));
        }
        angle
    })
};

impl Fx {
    /// The sine of an angle in radians, within 0.501 [`DELTA`](Fx::DELTA) however large the angle.
    #[must_use]
    pub const fn sin(self) -> Self {
        sine(self.phase())
    }

    /// The cosine of an angle in radians, within 0.501 [`DELTA`](Fx::DELTA) however large the angle.
    #[must_use]
    pub const fn cos(self) -> Self {
        sine(self.phase().wrapping_add(QUARTER_TURN))
    }

    /// `y.atan2(x)` is the angle from the x axis to the point (x, y), from -π to π, within 0.501
    /// [`DELTA`](Fx::DELTA). That of the origin is zero.
    #[must_use]
    pub const fn atan2(self, x: Self) -> Self {
        let (rise, run) = (self.0.unsigned_abs(), x.0.unsigned_abs());
        let acute = if rise <= run { octant_angle(rise, run) } else { PI / 2 - octant_angle(run, rise) };
        let angle = if x.0 < 0 { PI - acute } else { acute };
        let bits = ((angle + (1 << 29)) >> 30) as i64;
        Self(if self.0 < 0 { -bits } else { bits })
    }

    /// How far round its last turn this angle is, in Q0.64. Whole turns overflow and are dropped.
    const fn phase(self) -> u64 {
        ((self.0 as i128).wrapping_mul(TURNS_PER_RADIAN) >> 64) as u64
    }
}

const fn sine(phase: u64) -> Fx {
    let into_quarter = if phase & QUARTER_TURN == 0 { phase << 2 } else { !(phase << 2) };
    let height =
        scale(alternating_series(&SINE_COEFFICIENTS, scale(into_quarter, into_quarter)), into_quarter);
    let bits = ((height + (1 << 30)) >> 31) as i64;
    Fx(if phase < 2 * QUARTER_TURN { bits } else { -bits })
}

/// atan(`rise` / `run`) in Q2.62, for `rise` up to `run`.
const fn octant_angle(rise: u64, run: u64) -> u64 {
    if rise == 0 {
        return 0;
    }
    let zeros = run.leading_zeros();
    let (rise, run) = (rise << zeros >> 5, run << zeros >> 5);
    // Turning the point back by a known angle leaves a slope below 1/16.
    let step = 16 * rise / run;
    match wide::divide(((16 * rise - step * run) as u128) << 64, 16 * run + step * rise) {
        Some(slope) => ANGLE_OF_STEP[step as usize] + small_angle::<5>(slope),
        None => 0,
    }
}

/// atan(x) = x(1 - x²/3 + x⁴/5 - …) in Q2.62, for a Q0.64 `slope` up to 1/16.
#[inline]
const fn small_angle<const TERMS: usize>(slope: u64) -> u64 {
    let coefficients = const { table!(TERMS, |term| (1 << 62) / (2 * term as u64 + 1)) };
    scale(alternating_series(&coefficients, scale(slope, slope)), slope)
}
