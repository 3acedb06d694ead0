//! The build cache: it compiles again exactly when the result could differ.

use std::path::Path;

use super::sandbox::{catalog, here, isolated, script, set_variable, toolset, write};
use crate::kind::Kind;
use crate::testing::{assert_mentions, strings};
use crate::toolchain::compiler::Compiler;

const SOURCE: &str = "#include \"word.h\"\nconst char word[] = WORD;\n";

/// gcc behind a script that logs each compile, and then runs the shell code `after`.
fn logged(after: &str) -> Compiler {
    let log = here("log").display().to_string();
    let body = format!("case \"$*\" in *-MD*) echo >> '{log}';; *) exec real-gcc \"$@\";; esac");
    script("bin/logged", &format!("{body}\nreal-gcc \"$@\" || exit\n{after}"));
    compiler("logged")
}

/// As a new process would find it.
fn compiler(program: &str) -> Compiler {
    toolset(&catalog("").unwrap(), "x86_64", &format!("mine={program}"), false).unwrap().compiler
}

fn compiles() -> usize {
    std::fs::read(here("log")).map_or(0, |log| log.len())
}

fn define(header: &str, word: &str) {
    write(header, &format!("#define WORD \"{word}\"\n"));
}

#[track_caller]
fn assert_builds(compiler: &Compiler, source: &str, flags: &[&str], word: &str) {
    let object = compiler.compile(Path::new(source), &strings(flags)).unwrap().unwrap();
    assert!(String::from_utf8_lossy(&object).contains(word), "the object lacks `{word}`");
}

#[test]
fn only_what_changed_is_compiled_again() {
    isolated(|| {
        let compiler = logged("");
        write("a $#.c", SOURCE);
        write("b.c", "const char word[] = \"alone\";");
        define("word.h", "first");
        assert_builds(&compiler, "a $#.c", &[], "first");
        assert_builds(&compiler, "b.c", &[], "alone");
        let cold = compiles();

        write("a $#.c", SOURCE);
        assert_builds(&compiler, "a $#.c", &[], "first");
        assert_eq!(compiles(), cold, "the same text is a hit");
        define("word.h", "other");
        assert_builds(&compiler, "b.c", &[], "alone");
        assert_eq!(compiles(), cold, "b.c does not include the header");
        assert_builds(&compiler, "a $#.c", &[], "other");
        assert_builds(&compiler, "a $#.c", &["-Dword=renamed"], "renamed");
        write("b.c", "const char word[] = \"edited\";");
        assert_builds(&compiler, "b.c", &[], "edited");
    });
}

#[test]
fn new_header_that_shadows_another_is_noticed() {
    isolated(|| {
        let compiler = logged("");
        write("src/a.c", &SOURCE.replace("word.h", "sub/word.h"));
        let flags = ["-iquote", "quoted", "-Iearly", "-I", "late dir"];
        for folder in ["late dir", "early", "quoted", "src"] {
            define(&format!("{folder}/sub/word.h"), &format!("from {folder}"));
            assert_builds(&compiler, "src/a.c", &flags, &format!("from {folder}"));
        }
        std::fs::remove_file("src/sub/word.h").unwrap();
        assert_builds(&compiler, "src/a.c", &flags, "from quoted");

        write("b.c", "#if __has_include(\"x.h\")\nchar with_it;\n#else\nchar without;\n#endif\n");
        assert_builds(&compiler, "b.c", &[], "without");
        write("x.h", "");
        assert_builds(&compiler, "b.c", &[], "with_it");
    });
}

#[test]
fn relative_include_follows_the_working_directory() {
    isolated(|| {
        let compiler = logged("");
        write("a.c", SOURCE);
        let source = here("a.c");
        for folder in ["one", "two"].map(here) {
            write(folder.join("include/word.h"), &format!("#define WORD {folder:?}"));
            std::env::set_current_dir(&folder).unwrap();
            assert_builds(
                &compiler,
                source.to_str().unwrap(),
                &["-Iinclude"],
                folder.to_str().unwrap(),
            );
        }
    });
}

#[test]
fn files_that_the_depfile_omits_never_go_stale() {
    isolated(|| {
        let compiler = logged("");
        write("a.S", ".data\n.incbin \"blob\"\n");
        write("upper.S", ".data\n.INCBIN \"blob\"\n");
        write("mixed.s", ".data\n.Include \"part\"\n");
        write("a.c", "char word;");
        write("a.s", "plain: .byte 1\n");
        for word in ["first", "other"] {
            write("blob", word);
            write("flags", &format!("-Dword={word}"));
            write("part", &format!("{word}: .byte 1\n"));
            for source in ["a.S", "upper.S", "mixed.s"] {
                assert_builds(&compiler, source, &[], word);
            }
            assert_builds(&compiler, "a.c", &["@flags"], word);
        }
        assert_builds(&compiler, "a.s", &[], "plain");
    });
}

#[test]
fn header_edited_during_the_compile_is_not_paired_with_the_old_object() {
    isolated(|| {
        let compiler = logged("if [ -e next.h ]; then cat next.h > word.h; rm next.h; fi");
        write("a.c", SOURCE);
        define("word.h", "first");
        define("next.h", "other");
        compiler.compile(Path::new("a.c"), &[]).unwrap().unwrap();
        assert_builds(&compiler, "a.c", &[], "other");
    });
}

#[test]
fn changed_compiler_is_noticed_behind_a_wrapper_and_a_link() {
    isolated(|| {
        write("a.c", "char word;");
        script("bin/outer", "exec inner \"$@\"");
        for word in ["first", "other"] {
            script("bin/inner", &format!("exec real-gcc -Dword={word} \"$@\""));
            assert_builds(&compiler("outer"), "a.c", &[], word);

            script(word, &format!("exec real-gcc -Dword={word} \"$@\""));
            duct::cmd!("ln", "-sf", here(word), "bin/link").run().unwrap();
            assert_builds(&compiler("link"), "a.c", &[], word);
        }
        for version in ["cc 1.0", "cc 2.0"] {
            script("bin/inner", &format!("echo {version}"));
            assert_eq!(compiler("outer").version().unwrap(), version);
            assert_eq!(compiler("outer").program.version().unwrap(), version);
        }
    });
}

#[test]
fn remembered_version_follows_a_binary_that_is_replaced() {
    isolated(|| {
        for program in ["sort", "uniq"] {
            std::fs::copy(which::which(program).unwrap(), "bin/binary").unwrap();
            for _cold_then_warm in 0..2 {
                assert_mentions(compiler("binary").version().unwrap(), &[program]);
                assert_mentions(compiler("binary").program.version().unwrap(), &[program]);
            }
        }
    });
}

#[test]
fn damaged_entry_is_a_miss() {
    isolated(|| {
        let compiler = logged("");
        write("a.c", "char word;");
        let build = || compiler.compile(Path::new("a.c"), &[]).unwrap().unwrap();
        let object = build();
        let mut entries =
            std::fs::read_dir("cache/objects").unwrap().map(|entry| entry.unwrap().path());
        let entry = entries.find(|path| path.extension().is_none()).unwrap();
        let whole = std::fs::read(&entry).unwrap();
        let mut flipped = whole.clone();
        *flipped.last_mut().unwrap() ^= 1;
        for damaged in [&flipped, &whole[..whole.len() - 1], &[]] {
            std::fs::write(&entry, damaged).unwrap();
            assert_eq!(build(), object);
        }
    });
}

#[test]
fn one_source_is_compiled_once_by_many_workers() {
    isolated(|| {
        write("a.c", "char word;");
        let compiler = logged("");
        // Long enough for any file system to date the source before the compile.
        std::thread::sleep(std::time::Duration::from_millis(50));
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| assert_builds(&compiler, "a.c", &[], "word"));
            }
        });
        assert_eq!(compiles(), 1);
    });
}

#[test]
fn only_a_refusal_or_a_crash_is_a_compile_fault() {
    isolated(|| {
        write("bad.c", "int broken(void) { return \"No space left on device\" + undeclared; }");
        write("a.c", "char word;");
        let compile = |after, source| logged(after).compile(Path::new(source), &[]);
        let fault = compile("", "bad.c").unwrap().unwrap_err();
        assert_eq!(fault.kind, Kind::Compile);
        assert_mentions(fault, &["bad.c:1", "undeclared"]);
        assert_mentions(
            compile("ulimit -c 0; kill -SEGV $$", "a.c").unwrap().unwrap_err(),
            &["SIGSEGV"],
        );

        let full = "echo 'out.o: No space left on device'; exit 1";
        assert_mentions(compile(full, "a.c").unwrap_err(), &["No space"]);
        assert_mentions(compile("kill -KILL $$", "a.c").unwrap_err(), &["SIGKILL"]);
        assert_mentions(compile("", "absent.c").unwrap_err(), &["cannot read", "absent.c"]);
        assert_mentions(compile("", "a.f90").unwrap_err(), &["must end in .c"]);
    });
}

#[test]
fn hung_compiler_is_a_compile_fault_and_its_children_die() {
    isolated(|| {
        write("a.c", "char word;");
        let hang = "case \"$*\" in *-MD*) flock held sh -c 'touch hung; sleep 1000';; esac";
        script("bin/hanging", &format!("{hang}\nexec real-gcc \"$@\""));
        let compiler = compiler("hanging");
        compiler.version().unwrap();

        set_variable("STENCILCHECK_COMPILE_TIMEOUT", "soon");
        assert_mentions(compiler.compile(Path::new("a.c"), &[]).unwrap_err(), &["whole seconds"]);
        set_variable("STENCILCHECK_COMPILE_TIMEOUT", "2");
        let fault = compiler.compile(Path::new("a.c"), &[]).unwrap().unwrap_err();
        assert_eq!(fault.kind, Kind::Compile);
        assert_mentions(fault, &["a.c", "after 2 s", "STENCILCHECK_COMPILE_TIMEOUT"]);
        // The lock is free only when every process that inherited it is gone.
        assert!(here("hung").exists());
        duct::cmd!("flock", "--wait", "60", "held", "true").run().unwrap();

        script("bin/mute", "sleep 1000");
        assert_mentions(self::compiler("mute").version().unwrap_err(), &["mute", "after 2 s"]);
    });
}
