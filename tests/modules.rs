//! The table of modules in docs/architecture.md is their order: each uses only those above it.

use itertools::Itertools;
use regex::Regex;

const ARCHITECTURE: &str = include_str!("../docs/architecture.md");
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
/// The crate's roots, and what serves only tests.
const EXEMPT: [&str; 4] = ["lib", "main", "testing", "test_tools"];

#[test]
fn each_module_uses_only_those_above_it() {
    let rows = ARCHITECTURE.lines().skip_while(|line| !line.starts_with("| Module |"));
    let cells = rows.take_while(|line| !line.is_empty()).filter_map(|row| row.split('|').nth(1));
    let order = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect_vec();
    let rank = |module: &str| order.iter().position(|it| *it == module);
    let paths = Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();

    let mut wrong = vec![];
    for entry in walkdir::WalkDir::new(SOURCES) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(SOURCES).unwrap().to_str().unwrap();
        let module = name.split(['/', '.']).next().unwrap();
        if !name.ends_with(".rs") || name.contains("tests") || EXEMPT.contains(&module) {
            continue;
        }
        let own = rank(module).unwrap_or_else(|| panic!("`{module}` is not in the table"));
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for found in paths.captures_iter(code) {
            let words = found[1].split(|it: char| !it.is_alphanumeric() && it != '_');
            let later = words.filter(|used| rank(used).is_some_and(|used| used > own));
            wrong.extend(later.map(|used| format!("{name} uses {used}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
