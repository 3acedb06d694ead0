//! Checks the encoder against capstone, which was written independently of it.

use super::listing;
use super::samples::sample_instructions;
use crate::tricore::assemble;

fn function(body: &str) -> Vec<u8> {
    assemble(&format!(".global f\nf:\n{body}\n.size f, .-f")).unwrap()
}

#[derive(Debug)]
enum Word {
    Name(String),
    Number(i32),
}

/// Capstone prints some constants with the wrong signedness, so the same 4, 9 or 16 bits are equal.
/// That each is extended as the encoder assumes shows when the differential test runs them.
impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Word::Name(one), Word::Name(other)) => one == other,
            (Word::Number(one), Word::Number(other)) if (*one < 0) != (*other < 0) => {
                [1 << 4, 1 << 9, 1 << 16].contains(&one.abs_diff(*other))
            }
            (Word::Number(one), Word::Number(other)) => one == other,
            _ => false,
        }
    }
}

/// The mnemonic and the operands, without their punctuation.
fn words(text: &str) -> Vec<Word> {
    let word = |text: &str| {
        let number = match text.split_once("0x") {
            Some((sign, digits)) => i64::from_str_radix(&format!("{sign}{digits}"), 16),
            None => text.parse(),
        };
        number.map_or(Word::Name(text.into()), |number| Word::Number(number as i32))
    };
    text.split([' ', ',', '[', ']', '%', '#']).filter(|text| !text.is_empty()).map(word).collect()
}

#[test]
fn capstone_reads_back_every_form() {
    let written = sample_instructions();
    let decoded = listing(function(&format!("before:\n{}\nafter:", written.join("\n"))), "f");
    assert_eq!(decoded.len(), written.len());
    let end = (4 * written.len()).to_string();
    let mut wrong = Vec::new();
    for (written, decoded) in written.iter().zip(&decoded) {
        if words(&written.replace("before", "0").replace("after", &end)) != words(decoded) {
            wrong.push(format!("`{written}` decodes as `{decoded}`"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn halves_of_a_number_add_up_to_it() {
    let decoded = listing(function("movh %d1, hi:0x1234f000; addi %d1, %d1, lo:0x1234f000"), "f");
    assert_eq!(words(&decoded.join(" ")), words("movh d1, 0x1235 addi d1, d1, -0x1000"));
}

#[test]
fn branches_reach_as_far_as_their_field_and_no_further() {
    let across = |bytes: u32| assemble(&format!("jeq %d1, %d2, far; .space {}; far:", bytes - 4));
    assert!(across(32766).is_ok());
    assert!(across(32768).unwrap_err().to_string().contains("cannot reach `far`"));
}
