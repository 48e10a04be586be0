//! Rust's operators on [`Fx`], all saturating.

use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

use super::Fx;

macro_rules! operator {
    ($plain:ident::$apply:ident, $assigning:ident::$assign:ident, $right:ty, $method:ident) => {
        impl $plain<$right> for Fx {
            type Output = Self;

            #[inline]
            fn $apply(self, right: $right) -> Self {
                self.$method(right)
            }
        }

        impl $assigning<$right> for Fx {
            #[inline]
            fn $assign(&mut self, right: $right) {
                *self = self.$method(right);
            }
        }
    };
}

operator!(Add::add, AddAssign::add_assign, Fx, plus);
operator!(Sub::sub, SubAssign::sub_assign, Fx, minus);
operator!(Mul::mul, MulAssign::mul_assign, Fx, product);
operator!(Mul::mul, MulAssign::mul_assign, i64, product_with_int);
operator!(Div::div, DivAssign::div_assign, Fx, quotient);
operator!(Div::div, DivAssign::div_assign, i64, quotient_by_int);
operator!(Rem::rem, RemAssign::rem_assign, Fx, remainder);

impl Mul<Fx> for i64 {
    type Output = Fx;

    #[inline]
    fn mul(self, right: Fx) -> Fx {
        right.product_with_int(self)
    }
}

impl Neg for Fx {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

/// Adds in 128 bits and saturates once, so the order of the terms does not matter.
impl Sum for Fx {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        Self::saturate(terms.map(|term| i128::from(term.0)).sum())
    }
}

/// Adds in 128 bits and saturates once, so the order of the terms does not matter.
impl<'a> Sum<&'a Fx> for Fx {
    #[inline]
    fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
        terms.copied().sum()
    }
}
