//! Instructions that cover the whole table.

use itertools::Itertools;

use crate::tricore::encode::FORMATS;
use crate::tricore::encode::Field::{self, A, D, E, Memory, Signed, Target, Unsigned};

/// Every form that the assembler knows, with a spread of operands, so that a
/// decoder can check the whole table. Jumps go to the labels `before` and `after`.
pub fn sample_instructions() -> Vec<String> {
    let mut lines = Vec::new();
    for format in FORMATS {
        for operands in format.fields.iter().map(|f| f.samples()).multi_cartesian_product() {
            let operands = operands.join(", ");
            lines.extend(format.opcodes.iter().map(|(name, _)| format!("{name} {operands}")));
        }
    }
    lines
}

impl Field {
    /// Operands that between them set and clear every bit of the field.
    fn samples(self) -> Vec<String> {
        let each = |prefix, numbers: [i64; 3]| numbers.map(|n| format!("{prefix}{n}")).to_vec();
        match self {
            D(_) => each("%d", [1, 6, 8]),
            E(_) => each("%e", [2, 4, 8]),
            A(_) => each("%a", [1, 6, 8]),
            Signed { width, .. } => each("", [-(1 << (width - 1)), 5, (1 << (width - 1)) - 1]),
            Unsigned { width, .. } => each("", [1, 2, (1 << width) - 1]),
            Memory => {
                [each("[%a3]", [-32768, 0x3f, 0x3c0]), each("[%a12]", [0, -1, 0x1234])].concat()
            }
            Target(_) => vec!["before".into(), "after".into()],
        }
    }
}
