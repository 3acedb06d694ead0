//! Reads compile_commands.json: a library's sources, each with the flags of its own build.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Deserialize;

use super::code::Source;
use crate::paths::{self, MAX_FILE_BYTES};
use crate::toolchain::Language;

const FILE_NAME: &str = "compile_commands.json";
const MAX_RESPONSE_FILES: usize = 64;

/// Flags whose value may be the next word.
const JOINED: &str = "-I -D -U -x -isystem -iquote -idirafter -include -imacros -o -MF -MT -MQ \
                      -MJ -L -l -B -T -G -isysroot -u -z";
const JOINED_BY_EQUALS: &str = "--sysroot --param -target -arch -specs --specs -include-pch \
                                --serialize-diagnostics -Xlinker -dumpdir -dumpbase";
/// Flags that hand the next word to another program.
const HANDING_ON: &str = "-Xclang -Xpreprocessor -Xassembler -mllvm";

/// What becomes of a flag. The first match counts, and `*` ends a prefix. Any other flag may decide
/// what the code means, so it is kept.
const TREATMENTS: [(Treatment, &str); 4] = [
    (Treatment::Keep, "-Wp,* -undef -mllvm -mms-bitfields"),
    (
        Treatment::Replace,
        "-m* -Wa,-m* --target* -target* -arch* -G* -EL -EB -fpic -fPIC -fpie -fPIE -fno-plt \
         -fcf-protection* --sysroot* -isysroot* -specs* --specs* --gcc-toolchain* -B* -stdlib=* \
         -nostdinc* -nostdlibinc",
    ),
    (
        Treatment::LeaveOut,
        "-flto* -ffat-lto-objects -fno-fat-lto-objects -fsanitize* -fno-sanitize* -fprofile* \
         --coverage -ftest-coverage -fcoverage* -pg -p -finstrument-functions* -fstack-protector* \
         -fstack-clash-protection -D_FORTIFY_SOURCE* -fopenmp* -pthread",
    ),
    (
        Treatment::Ignore,
        "-c -S -E -o* -M* -pipe -v -g* -w -pedantic* -Wa,-a* -Wl,* -L* -l* -T* -u* -z* -Xlinker* \
         -static -shared -nostdlib -nostartfiles -save-temps* --save-temps* -dump* -fdump* \
         -fdiagnostics* -fcolor-diagnostics -fansi-escape-codes -fmessage-length* -fstack-usage \
         -fcallgraph-info* -fdebug* -fmodule* -fdeps* -fpch* -include-pch* -fuse-ld* \
         --serialize-diagnostics*",
    ),
];

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Keep,
    /// It describes the machine that the library was configured for.
    Replace,
    /// It needs a linker, or a library at run time.
    LeaveOut,
    /// It only concerns messages and files.
    Ignore,
}

#[derive(Deserialize)]
#[serde(expecting = "a map with `directory`, `file`, and `command` or `arguments`")]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// `path` is the file or its folder. Says once which flags it does not take.
pub fn read(path: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<Source>> {
    let path = &if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
    let entries: Vec<Entry> = serde_json::from_str(&read_text(path)?)
        .with_context(|| format!("{} is no list of compile commands", path.display()))?;
    let folder = std::path::absolute(path)?.with_file_name("");
    let (mut sources, mut replaced, mut left_out) = (vec![], IndexSet::new(), IndexSet::new());
    for (entry, number) in entries.iter().zip(1..) {
        let place = || format!("in {}, entry {number} ({})", path.display(), entry.file.display());
        let directory = folder.join(&entry.directory);
        let file = directory.join(&entry.file);
        if !is_wanted(&file) {
            continue;
        }
        let mut flags = vec![];
        for flag in entry.flags(&directory).with_context(place)? {
            match treatment(&flag[0]) {
                Treatment::Keep => flags.extend(flag),
                Treatment::Replace => replaced.extend(flag),
                Treatment::LeaveOut => left_out.extend(flag),
                Treatment::Ignore => {}
            }
        }
        if Language::of(&file, &flags).is_none() {
            paths::warn_left_out(&file, "it is neither C, C++ nor assembly");
            continue;
        }
        ensure!(
            file.is_file(),
            "{}: {} does not exist; configure and build the library here, or exclude the file",
            place(),
            file.display()
        );
        sources.push(Source { path: file, flags: Some(paths::anchored(&flags, &directory)) });
    }
    ensure!(!sources.is_empty(), "{} lists no source to test", path.display());
    for (flags, fate) in [(replaced, "each target's own flags replace"), (left_out, "left out:")] {
        if !flags.is_empty() {
            let flags = flags.iter().join(" ");
            paths::remark_once(format!("note: {}: {fate} {flags}", path.display()));
        }
    }
    Ok(sources)
}

impl Entry {
    /// Each flag with its value, which is one word where compilers take it so.
    fn flags(&self, directory: &Path) -> Result<Vec<Vec<String>>> {
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => split(command).context("in `command`")?,
            (None, None) => bail!("it has neither `command` nor `arguments`"),
        };
        let mut words = with_response_files(words, directory)?.into_iter().peekable();
        // The compiler may stand behind ccache and its like.
        let start = words.peeking_take_while(|word| !word.starts_with('-')).collect_vec();
        let names = start.iter().filter_map(|word| word.rsplit(['/', '\\']).next());
        let programs = names.filter(|&name| self.file.file_name() != Some(name.as_ref()));
        let programs = programs.map(|name| name.trim_end_matches(".exe")).collect_vec();
        ensure!(!programs.is_empty(), "its command does not start with a compiler");
        ensure!(
            !programs.iter().any(|name| ["cl", "clang-cl"].contains(name)),
            "its flags are those of MSVC; configure the library for gcc or clang"
        );

        let mut flags = vec![];
        let ending = self.file.extension().unwrap_or_default();
        if ending == "C" || (ending == "c" && programs.iter().any(|name| name.contains("++"))) {
            flags.push(vec!["-xc++".into()]);
        }
        while let Some(word) = words.next() {
            let is_in = |list: &str| list.split_whitespace().any(|it| it == word);
            let mut value = || words.next().with_context(|| format!("`{word}` has no value"));
            if is_in(JOINED) {
                flags.push(vec![format!("{word}{}", value()?)]);
            } else if is_in(JOINED_BY_EQUALS) {
                flags.push(vec![format!("{word}={}", value()?)]);
            } else if is_in(HANDING_ON) {
                match value()?.as_str() {
                    // A precompiled header fits one target. CMake also names its text.
                    "-include-pch" => drop(words.nth(1)),
                    "-emit-pch" => {}
                    value => flags.push(vec![word, value.into()]),
                }
            } else if word.starts_with('-') && word != "--" {
                flags.push(vec![word]);
            }
        }
        Ok(flags)
    }
}

fn treatment(flag: &str) -> Treatment {
    // The preprocessor's own spelling of a flag counts as that flag.
    let flag = flag.strip_prefix("-Wp,").filter(|it| it.starts_with("-M")).unwrap_or(flag);
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => flag.starts_with(prefix),
        None => flag == pattern,
    };
    let listed = TREATMENTS.iter().find(|(_, patterns)| patterns.split_whitespace().any(matches));
    let is_warning = flag.starts_with("-W") && !flag.starts_with("-Wa,");
    listed.map_or(if is_warning { Treatment::Ignore } else { Treatment::Keep }, |it| it.0)
}

/// Replaces each `@FILE` by the words in it.
fn with_response_files(mut words: Vec<String>, directory: &Path) -> Result<Vec<String>> {
    for _ in 0..=MAX_RESPONSE_FILES {
        let Some(index) = words.iter().position(|word| word.starts_with('@')) else {
            return Ok(words);
        };
        let path = directory.join(&words[index][1..]);
        // CMake's lists of C++ modules, which only a finished build has.
        let is_module_map = path.extension().is_some_and(|it| it == "modmap");
        let text = if is_module_map { String::new() } else { read_text(&path)? };
        let inner = split(&text).with_context(|| format!("in {}", path.display()))?;
        words.splice(index..=index, inner);
    }
    bail!("it reads more than {MAX_RESPONSE_FILES} response files; does one name itself?")
}

fn split(text: &str) -> Result<Vec<String>> {
    shlex::split(&text.replace('\r', " ")).context("a quote is not closed")
}

fn read_text(path: &Path) -> Result<String> {
    let text = String::from_utf8(paths::read(path, MAX_FILE_BYTES)?);
    let text = text.ok().with_context(|| format!("{} is not UTF-8; save it so", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(command: &str) -> String {
        let (directory, file) = Default::default();
        let entry = Entry { directory, file, command: Some(command.into()), arguments: None };
        let flags = entry.flags(Path::new("")).unwrap().into_iter();
        flags.filter(|flag| treatment(&flag[0]) == Treatment::Keep).flatten().join(" ")
    }

    #[test]
    fn what_decides_the_meaning_is_kept_in_order() {
        let command = r#"ccache cc -D A=\"b\" -Wall -Werror -MD -MT x.o -MF x.d -I inc -O2 -g3 -UA
            -march=native -target arm -std=c99 -flto -ffast-math --param a=1 -o x.o -c x.c -undef
            -Wp,-DB -Wp,-MMD,x.d -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang p.h"#;
        let expected = "-DA=\"b\" -Iinc -O2 -UA -std=c99 -ffast-math --param=a=1 -undef -Wp,-DB \
                        -Xclang -include -Xclang p.h";
        assert_eq!(kept(command), expected);
    }
}
