//! Coverage by source line, in the format of lcov's trace files.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Description;

/// Takes what [`super::Coverage::describe`] gives, with the name of each build. A branch that
/// several symbols of one build reach is listed once. Only lines that hold a branch appear.
pub fn lcov<'a>(directions: impl IntoIterator<Item = (&'a str, &'a Description)>) -> String {
    let mut files = BTreeMap::<_, BTreeMap<_, BTreeMap<_, [bool; 2]>>>::new();
    for (build, Description { place, jumps, is_reached, source }) in directions {
        if let Some(source) = source {
            let branches = files.entry(&source.file).or_default().entry(source.line).or_default();
            branches.entry((build, place)).or_default()[usize::from(*jumps)] |= is_reached;
        }
    }
    let mut text = String::new();
    let mut line = |line: std::fmt::Arguments| writeln!(text, "{line}").expect("it is in memory");
    for (file, lines) in files {
        line(format_args!("TN:\nSF:{}", file.display()));
        let (mut total, mut reached, mut lines_reached) = (0, 0, 0);
        for (number, branches) in &lines {
            for (block, directions) in branches.values().enumerate() {
                for (direction, &is_reached) in directions.iter().enumerate() {
                    let never_ran = *directions == [false; 2];
                    let count = if is_reached {
                        "1"
                    } else if never_ran {
                        "-"
                    } else {
                        "0"
                    };
                    line(format_args!("BRDA:{number},{block},{direction},{count}"));
                    (total, reached) = (total + 1, reached + usize::from(is_reached));
                }
            }
            let ran = usize::from(branches.values().flatten().any(|&is_reached| is_reached));
            line(format_args!("DA:{number},{ran}"));
            lines_reached += ran;
        }
        line(format_args!("BRF:{total}\nBRH:{reached}"));
        line(format_args!("LF:{}\nLH:{lines_reached}\nend_of_record", lines.len()));
    }
    text
}
