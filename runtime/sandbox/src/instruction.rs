//! What follows from an instruction's name, so that none of several hundred can be overlooked.

use wasmparser::Operator;

pub(crate) struct Kind {
    /// The name, if it mentions a float type, as that of every float instruction does.
    pub float: Option<&'static str>,
    /// Whether it can expand to many machine instructions, as divisions and lane operations do.
    pub is_slow: bool,
    /// Whether it gets its result from a memory or a table alone. A load of one lane also takes a vector.
    pub is_fixed: bool,
}

impl Kind {
    const fn named(name: &'static str) -> Self {
        Self {
            float: if mentions(name, &[b"F32", b"F64"]) { Some(name) } else { None },
            is_slow: mentions(name, &[b"Div", b"Rem", b"x16", b"6x8", b"2x4", b"4x2"]),
            is_fixed: mentions(name, &[b"Loa", b"Mem", b"Tab"]) && !mentions(name, &[b"Lan"]),
        }
    }
}

const fn mentions(name: &str, mut words: &[&[u8; 3]]) -> bool {
    while let [[a, b, c], others @ ..] = words {
        let mut rest = name.as_bytes();
        while let [first, tail @ ..] = rest {
            if matches!(tail, [second, third, ..] if *first == *a && *second == *b && *third == *c) {
                return true;
            }
            rest = tail;
        }
        words = others;
    }
    false
}

macro_rules! define_kind {
    ($(@$proposal:ident $op:ident $({ $($field:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
        pub(crate) fn kind(operator: &Operator<'_>) -> Kind {
            match operator {
                $(Operator::$op { .. } => const { Kind::named(stringify!($op)) },)*
                _ => Kind { float: None, is_slow: true, is_fixed: false },
            }
        }
    };
}
wasmparser::for_each_operator!(define_kind);
