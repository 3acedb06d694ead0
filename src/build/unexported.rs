//! Explains why a function that the code has is none that can be called from outside it.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::code::Job;
use crate::link::Object;
use crate::paths::{self, MAX_FILE_BYTES};
use crate::toolchain::{Compiler, Language};

const STATIC: &str = "is `static`, so it is local to that file; remove `static`";
const INLINE: &str = "is `inline`, so the compiler emits no code for it; remove `inline`";
const LOCAL: &str = "is a local symbol; remove `static`, or in assembly add `.globl`";
const CXX_LINKAGE: &str = "has C++ linkage; declare it `extern \"C\"`";

/// How the symbols of C++ functions start.
pub const MANGLED: &str = "_Z";

/// The code of one build, kept to be searched when a function is missing.
pub struct Unexported {
    objects: Vec<Arc<Object>>,
    jobs: Vec<Job>,
    /// Only sources can tell: most such functions leave no trace in an object.
    causes: OnceLock<FxHashMap<String, String>>,
}

impl Unexported {
    pub fn new(objects: Vec<Arc<Object>>, jobs: Vec<Job>) -> Self {
        Self { objects, jobs, causes: OnceLock::new() }
    }

    /// For a `symbol` that no object exports: a sentence on why not, if the code has it at all.
    pub fn why_undefined(&self, symbol: &str, compiler: &Compiler) -> Option<String> {
        let mangled = format!("{}{symbol}", symbol.len());
        let is_mangled = |name: &str| name.starts_with(MANGLED) && name.contains(&mangled);
        if let Some(object) = self.objects.iter().find(|it| it.functions().any(is_mangled)) {
            return Some(format!("{symbol} in {} {CXX_LINKAGE}", object.name()));
        }
        self.causes.get_or_init(|| self.read_sources(compiler)).get(symbol).cloned().or_else(|| {
            let object = self.objects.iter().find(|object| object.has_local_function(symbol))?;
            Some(format!("{symbol} in {} {LOCAL}", object.name()))
        })
    }

    fn read_sources(&self, compiler: &Compiler) -> FxHashMap<String, String> {
        let mut causes = FxHashMap::default();
        let is_c = |job: &&Job| Language::of(&job.path, &job.flags) == Some(Language::C);
        for Job { path: source, flags, .. } in self.jobs.iter().filter(is_c) {
            let flags = [&flags[..], &["-E".into()]].concat();
            // The TriCore back end does not stop at the preprocessor.
            let preprocessed = compiler.compile(source, &flags).ok().and_then(Result::ok);
            let text = preprocessed.or_else(|| paths::read(source, MAX_FILE_BYTES).ok());
            for (name, cause) in definitions(&String::from_utf8_lossy(&text.unwrap_or_default())) {
                causes.insert(name.into(), format!("{name} in {} {cause}", source.display()));
            }
        }
        causes
    }
}

/// The `static` and the `inline` functions of C text.
fn definitions(text: &str) -> Vec<(&str, &'static str)> {
    let (mut found, mut head, mut depth) = (vec![], vec![], 0_usize);
    for token in tokens(text) {
        if depth == 0 && matches!(token, "{" | ";") {
            let has = |word: &str| head.iter().any(|it: &&str| it.trim_matches('_') == word);
            let cause = has("static").then_some(STATIC).or(has("inline").then_some(INLINE));
            let names = head.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]);
            found.extend(names.filter_map(|name| Some((name, cause?))));
            head.clear();
        } else if depth == 0 {
            head.push(token);
        }
        depth = (depth + usize::from(token == "{")).saturating_sub(usize::from(token == "}"));
    }
    found
}

/// Words and single signs. A comment, a directive or a literal is one token.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut is_escaped = false;
        let end = match text.chars().next()? {
            '/' if text.starts_with("/*") => text.find("*/").map(|it| it + 2),
            first if first == '#' || text.starts_with("//") => text.find('\n'),
            quote @ ('"' | '\'') => {
                let closes = |it| {
                    let closes = it == '\n' || (it == quote && !is_escaped);
                    is_escaped = it == '\\' && !is_escaped;
                    closes
                };
                text[1..].find(closes).map(|it| it + 2)
            }
            first if is_in_word(first) => text.find(|it| !is_in_word(it)),
            sign => Some(sign.len_utf8()),
        };
        let (token, rest) = text.split_at(end.unwrap_or(text.len()));
        text = rest;
        Some(token)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_specifiers_at_file_scope_count() {
        let text = r#"/* static { */ int a(void) { static int x; return b('{', "\"{"); }
            # 1 "static.h"
            static inline int b(int x) { return x; } // inline
            int c(void) {} __inline__ int
            d (void) {}"#;
        assert_eq!(definitions(text), [("b", STATIC), ("d", INLINE)]);
    }
}
