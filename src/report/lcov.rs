//! Coverage by source line, in the format of lcov's trace files.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Report;

/// A branch that several symbols of one build reach is listed once. Only lines that hold a branch
/// appear, so it may be empty.
pub(super) fn render(report: &Report) -> String {
    let mut files = BTreeMap::<_, BTreeMap<_, BTreeMap<_, [bool; 2]>>>::new();
    for trial in &report.trials {
        for (direction, is_reached) in trial.coverage.iter().flat_map(|it| it.directions()) {
            if let Some((file, line)) = direction.file_and_line() {
                let branches = files.entry(file).or_default().entry(line).or_default();
                let branch = branches.entry((&trial.target, &trial.toolchain, &direction.place));
                branch.or_default()[usize::from(direction.jumps)] |= is_reached;
            }
        }
    }
    let mut text = String::new();
    let mut line = |line: std::fmt::Arguments| writeln!(text, "{line}").expect("it is in memory");
    for (file, lines) in files {
        line(format_args!("TN:stencilcheck\nSF:{}", file.replace(char::is_control, " ")));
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
