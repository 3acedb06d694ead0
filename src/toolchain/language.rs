//! The languages that can be compiled.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    C,
    Cxx,
    Assembly,
}

impl Language {
    /// For messages.
    pub const ENDINGS: &str = ".c, .cpp, .cc, .cxx, .S or .s";

    /// As compilers decide it: by the last `-x`, or else by the ending.
    pub fn of(source: &Path, flags: &[String]) -> Option<Self> {
        let stated = flags.iter().enumerate().rev().find_map(|(index, flag)| match flag.as_str() {
            "-x" => flags.get(index + 1).map(String::as_str),
            flag => flag.strip_prefix("-x"),
        });
        match stated.filter(|&name| name != "none").or_else(|| source.extension()?.to_str())? {
            "c" => Some(Self::C),
            "c++" | "cpp" | "cc" | "cxx" => Some(Self::Cxx),
            "S" | "s" | "assembler" | "assembler-with-cpp" => Some(Self::Assembly),
            _ => None,
        }
    }

    /// One list of flags serves C and C++. This is what one of them becomes.
    pub fn adapt(self, flag: String) -> Option<String> {
        let is_cxx = self == Self::Cxx;
        match flag.strip_prefix("-std=") {
            Some(standard) => (standard.contains("++") == is_cxx).then_some(flag),
            // The code is the same, but since version 13 libstdc++ would refuse <cmath>.
            None if is_cxx && flag == "-ffreestanding" => Some("-fno-builtin".into()),
            None => Some(flag),
        }
    }
}
