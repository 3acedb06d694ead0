//! Small routines to test, and ways to read what a run found.

use std::process::Command;

use serde_json::Value;

use crate::common::{Folder, Outcome};

pub const SUM: &str = "int aux_arr_sum_int(const int *a, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}\n";

pub const MAX: &str = "int aux_arr_max_int(const int *a, int n) {
    int best = a[0];
    for (int i = 1; i < n; i++) if (a[i] > best) best = a[i];
    return best;
}\n";

/// A folder with sum.c and max.c, which conform, and with wrong.c, a sum that skips an element.
pub fn routines() -> Folder {
    let folder = Folder::new();
    folder.write("sum.c", SUM).write("max.c", MAX).write("wrong.c", SUM.replace("i = 0", "i = 1"));
    folder
}

/// Runs on arm64 with few inputs, and reports to out/.
pub fn quick(folder: &Folder, arguments: &str) -> Outcome {
    folder.run(&format!("run --target arm64 --cases 50 --out out {arguments}"))
}

/// As on a machine that has no compiler and no emulator, and may not fetch any.
pub fn without_tools<'a>(command: &'a mut Command, folder: &Folder) -> &'a mut Command {
    command.env("PATH", folder.path("bin")).env("STENCILCHECK_CACHE", folder.path("cache"));
    command.env_remove("STENCILCHECK_INSTALL")
}

/// Each trial as "symbol status", with the kind of a failure.
pub fn verdicts(folder: &Folder, out: &str) -> Vec<String> {
    let verdict = |trial: Value| {
        let words = [&trial["symbol"], &trial["status"], &trial["failure"]["kind"]];
        words.iter().filter_map(|word| word.as_str()).collect::<Vec<_>>().join(" ")
    };
    folder.trials(out).into_iter().map(verdict).collect()
}

/// The trials, less what depends on the clock or on the name of the folder.
pub fn findings(folder: &Folder, out: &str) -> Vec<Value> {
    let mut trials = folder.trials(out);
    for trial in &mut trials {
        trial["seconds"].take();
        if let Some(Value::String(message)) = trial.pointer_mut("/failure/message") {
            message.truncate(message.rfind('\n').unwrap());
        }
    }
    trials
}
