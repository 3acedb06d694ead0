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
