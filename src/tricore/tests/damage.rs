//! Damaged input ends in an object or an error, never in a panic.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;

use super::llvm_ir;
use super::samples::sample_instructions;
use crate::tricore::{Error, assemble, translate};

/// Small modules, so that most edits reach the code generator: the types and variables of a
/// program, with one of its functions.
static MODULES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut modules = Vec::new();
    for name in ["calls", "floats", "integers", "memory"] {
        let ir = llvm_ir(&format!("#include \"{name}.c\""), &["-O1"]);
        let mut pieces = ir.split("\ndefine ");
        let head = pieces.next().unwrap();
        let short = pieces.filter(|function| function.len() < 12_000);
        modules.extend(short.map(|function| format!("{head}\ndefine {function}")));
    }
    // A static function that takes a 64-bit integer cannot be called once it is cut away.
    modules.retain(|module| !module.contains("@wide_step"));
    modules
});

static ASSEMBLY: LazyLock<String> = LazyLock::new(|| {
    let instructions: Vec<_> = sample_instructions().into_iter().step_by(40).collect();
    format!(
        ".section .text.f, \"ax\" \n .global f \n .weak g \n .balign 4 \n f: before: \n {} \n after: \n \
         movh.a %a2, hi:g+4 ; lea %a2, [%a2]lo:g+4 # both halves \n .size f, .-f \n \
         .data \n .word f-2*3, 7 \n .byte -1 \n .bss \n .space 8",
        instructions.join(" \n ")
    )
});

#[rustfmt::skip]
const ODD_WORDS: &[&str] = &[
    "", "\n", "\"", "é", "(", ")", "[", "]", "{", "}", "<", ",", "%", "@", "-", "0", "-1", "4294967295",
    "i0", "i1", "i33", "i128", "void", "ptr", "float", "{}", "[4294967295 x {}]", "{ i32, i1 }",
    "zeroinitializer", "c\"\\", "label",
];

#[derive(Clone, Debug)]
enum Edit {
    Replace {
        word: Index,
        by: Index,
    },
    Spoil {
        word: Index,
        by: Index,
    },
    /// Changes every occurrence, which keeps the text consistent enough to get further.
    Rename {
        word: Index,
        by: Index,
    },
    Cut {
        word: Index,
    },
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let edit = any::<(Index, Index)>().prop_flat_map(|(word, by)| {
        prop_oneof![
            3 => Just(Edit::Replace { word, by }),
            3 => Just(Edit::Spoil { word, by }),
            3 => Just(Edit::Rename { word, by }),
            1 => Just(Edit::Cut { word }),
        ]
    });
    prop::collection::vec(edit, 1..3)
}

fn damaged(text: &str, edits: &[Edit]) -> String {
    let mut words: Vec<_> = text.split(' ').collect();
    for edit in edits {
        match edit {
            Edit::Replace { word, by } => *word.get_mut(&mut words) = *by.get(&words),
            Edit::Spoil { word, by } => *word.get_mut(&mut words) = *by.get(ODD_WORDS),
            Edit::Rename { word, by } => {
                let old = *word.get(&words);
                words
                    .iter_mut()
                    .filter(|each| **each == old)
                    .for_each(|each| *each = *by.get(ODD_WORDS));
            }
            Edit::Cut { word } => words.truncate(1 + word.index(words.len())),
        }
    }
    words.join(" ")
}

fn is_object_or_error(result: Result<Vec<u8>, Error>) -> bool {
    result.map_or(true, |bytes| object::File::parse(&bytes[..]).is_ok())
}

#[test]
fn the_undamaged_texts_are_accepted() {
    assemble(&ASSEMBLY).unwrap();
    for module in MODULES.iter() {
        translate(module).unwrap();
    }
}

#[test]
fn endless_nesting_is_refused() {
    let deep = format!("@x = global {} zeroinitializer", "{ ".repeat(100_000));
    for text in [&deep[..], "%t = type { %t }\n@x = global %t zeroinitializer"] {
        assert!(translate(text).unwrap_err().to_string().contains("nesting"));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn damaged_ir_never_panics(module in any::<Index>(), edits in edits()) {
        let module: &String = module.get(&MODULES);
        prop_assert!(is_object_or_error(translate(&damaged(module, &edits))));
    }

    #[test]
    fn damaged_assembly_never_panics(edits in edits()) {
        prop_assert!(is_object_or_error(assemble(&damaged(&ASSEMBLY, &edits))));
    }
}
