//! Files as people and other systems save them.

use crate::common::Folder;

const RULES: &str =
    "format: 1\nknown_failures:\n  - symbol: dot_*\n    kind: value\n    reason: x\n";
const LIST: &str = "list --known-failures rules.yaml --target x86 sum_intarr";

#[test]
fn a_byte_order_mark_and_crlf_are_accepted() {
    let folder = Folder::new();
    folder.write("rules.yaml", format!("\u{feff}{}", RULES.replace('\n', "\r\n")));
    folder.run(LIST).exits(0);
}

#[test]
fn a_slip_is_refused_with_the_file_and_the_cause() {
    let folder = Folder::new();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let changed = |from, to| RULES.replace(from, to).into_bytes();
    for (bytes, cause) in [
        (utf16(RULES), "save it as UTF-8"),
        (utf16(&format!("\u{feff}{RULES}")), "save it as UTF-8"),
        (changed("  - ", "\t- "), "indent with spaces"),
        (changed("    kind", "\tkind"), "indent with spaces"),
        (format!("```yaml\n{RULES}```\n").into(), "Markdown"),
        (changed("kind: ", "kind:\u{a0}"), "line 4 has a no-break space"),
        (changed("  - ", "\u{a0}\u{a0}- "), "line 3 has a no-break space"),
        (changed("dot_*", "*_int"), "put quotes"),
        (changed("reason: x", "compiler_version: >=16"), "put quotes"),
        (changed("symbol", "symbols"), "unknown field `symbols`"),
        (changed("reason: x", "kind: abi"), "duplicate"),
        (changed("kind: value", "kind: {a: 1}"), "line 4"),
        (changed("value", "values"), "tail-call"),
        (changed("reason: x", ""), "`reason`"),
        (changed("format: 1", "novelty: 1\nformat: 2"), "upgrade stencilcheck"),
        (vec![], "`format`"),
    ] {
        folder.write("rules.yaml", bytes).run(LIST).exits(2).says("rules.yaml").says(cause);
    }
    std::fs::File::create(folder.path("rules.yaml")).unwrap().set_len(1 << 30).unwrap();
    folder.run(LIST).exits(2).says("the limit of 256 MiB");
}

#[test]
fn deep_nesting_is_refused_in_every_kind_of_file() {
    let deep = format!("format: 1\nx: {}", "[".repeat(200_000));
    for (file, line) in [
        ("suite.yaml", "list --suite ."),
        ("cases/deep.yaml", "list --suite ."),
        ("cases/regressions/deep.yaml", "run --suite . --target arm64"),
        ("deep.yaml", "list --known-failures deep.yaml"),
        ("deep.yaml", "list --config deep.yaml"),
        ("deep.yaml", "replay deep.yaml"),
    ] {
        let folder = Folder::new();
        folder.run("init .").exits(0);
        folder.write(file, &deep).run(line).exits(2).says(file).says("limit of 64 levels");
    }
}

#[test]
fn no_file_of_a_suite_is_dropped_in_silence() {
    let folder = Folder::new();
    let case = |name: &str| format!("format: 1\ncases: [{{name: {name}, routine: '{name}()'}}]");
    folder.write("suite.yaml", "format: 1\nsources: [src]").write("src/a.c", "void upper(void) {}");
    folder.write("cases/MORE.YAML", case("upper")).write("cases/sub/more.yaml", case("below"));
    folder.write("cases/short.Yml", case("brief")).write("cases/notepad.yaml.txt", case("lost"));
    folder.write("cases.yaml", case("beside")).write("src/b.asm", "");
    for lock in ["cases/.#more.yaml", "src/.#a.c"] {
        std::os::unix::fs::symlink("nowhere", folder.path(lock)).unwrap();
    }
    let listed = folder.run("list --suite . --target arm64");
    listed.exits(0).says("::upper").says("::below").says("::brief");
    listed.says("notepad.yaml.txt is left out").says("cases.yaml is left out");

    let run = || folder.run("run upper --suite . --target arm64 --cases 9");
    assert_eq!(run().exits(0).text.matches("b.asm is left out").count(), 1);
    folder.write("src/B.C", "");
    run().exits(2).says("B.C for C++");
    folder.write("cases/regressions/old/INPUT.YML", "format: 2");
    run().exits(2).says("INPUT.YML");
}
