//! Each link in the manual and in the examples leads to a file, and to a heading in it.

use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::common::checkout;

#[test]
fn no_link_is_dead() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let places = ["README.md", "CHANGELOG.md", "docs", "examples", "cases"].map(checkout);
    // Deeper down, an example holds the code that its script has fetched.
    let files = places.iter().flat_map(|place| WalkDir::new(place).max_depth(2));
    let pages = files.map(|file| file.unwrap().into_path());
    let mut dead = vec![];
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let file: PathBuf = match &found[1] {
                "" => page.clone(),
                path => page.with_file_name(path),
            };
            if !file.exists() || found.get(2).is_some_and(|it| !has_heading(&file, it.as_str())) {
                dead.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(dead.is_empty(), "{}", dead.join("\n"));
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = std::fs::read_to_string(page).unwrap().to_lowercase();
    let mut headings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    headings.any(|(_, title)| title.replace(['.', ',', ':', '`'], "").replace(' ', "-") == anchor)
}
