//! The paths in compiler flags.

use std::path::Path;

/// Flags that take a path, either joined to them or as the next flag.
const PLAIN: &str = "-I -isystem -iquote -idirafter -isysroot --sysroot= --sysroot -B @ -fplugin= \
                     --include-directory= --include-directory -fprofile-use= -Wp,-I -Wa,-I";
/// The same, where the compiler goes on to search if the file is not in its working directory.
const SEARCHED: &str = "-include -imacros --include= --include -specs= --specs=";

/// The flags as they would be meant in `folder`.
pub fn anchored(flags: &[String], folder: &Path) -> Vec<String> {
    let kind = |flag: &str| {
        [(PLAIN, false), (SEARCHED, true)].into_iter().find_map(|(list, is_searched)| {
            Some((list.split_whitespace().find(|it| flag.starts_with(it))?.len(), is_searched))
        })
    };
    let mut awaited = None;
    let anchor = |flag: &String| {
        let Some((start, is_searched)) = awaited.take().or_else(|| kind(flag)) else {
            return flag.clone();
        };
        let (name, path) = flag.split_at(start);
        if path.is_empty() {
            awaited = Some((0, is_searched));
        }
        // `-I-` names no folder, and `=` stands for the system root.
        let is_no_path = path.is_empty() || path == "-" || path.starts_with('=');
        match is_no_path || (is_searched && !folder.join(path).is_file()) {
            true => flag.clone(),
            false => format!("{name}{}", folder.join(path).display()),
        }
    };
    flags.iter().map(anchor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_relative_paths_move() {
        let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
        let root = env!("CARGO_MANIFEST_DIR");
        let given = "-Ia -isystem b -I/c -I- -DI=d -include Cargo.toml -include math.h @e -O2";
        let meant =
            "-I%/a -isystem %/b -I/c -I- -DI=d -include %/Cargo.toml -include math.h @%/e -O2";
        let meant: Vec<_> = words(meant).iter().map(|it| it.replace('%', root)).collect();
        assert_eq!(anchored(&words(given), Path::new(root)), meant);
    }
}
