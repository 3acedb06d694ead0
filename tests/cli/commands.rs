//! The commands that only print.

use crate::common::{Folder, checkout};

#[test]
fn inspect_marks_the_holes_on_every_target() {
    let folder = Folder::new();
    let stencil = "extern int ref_arg0[], ref_arg1[], ref_out[];
        __attribute__((visibility(\"hidden\"))) void result_int_ref(void);
        void sum_intarr(void) { *ref_out = *ref_arg0 + *ref_arg1; result_int_ref(); }";
    folder.write("stencil.c", stencil);
    let outcome = folder.run("inspect sum_intarr --target all --source stencil.c");
    let listings: Vec<_> = outcome.exits(0).text.trim_end().split("\n\n").collect();
    assert!(listings.len() > 15);
    for listing in listings {
        let marks = ["<- hole ref_out", "<- hole result_int_ref", " bytes"];
        assert!(marks.iter().all(|mark| listing.contains(mark)), "{listing}");
    }
    folder.write("broken.c", "#error unfinished");
    folder.run("inspect sum_intarr --target x86 --source broken.c").exits(1).says("unfinished");
    folder.run("inspect sum_intar").exits(2).says("the nearest is `sum_intarr`");
}

#[test]
fn doctor_gives_versions_and_the_checks_that_are_lacking() {
    let outcome = Folder::new().run("doctor --target arm64,tricore");
    let (arm64, tricore) = outcome.exits(0).text.split_once("tricore::").unwrap();
    assert!(arm64.contains("qemu-aarch64 version") && !arm64.contains("lacks"), "{arm64}");
    assert!(tricore.contains("lacks     guards"), "{tricore}");
}

#[test]
fn the_matrix_holds_what_can_be_installed() {
    let folder = Folder::new();
    let outcome = folder.run("matrix --target tricore,x86 --toolchain gcc");
    assert_eq!(
        outcome.exits(0).text,
        "{\"include\":[{\"target\":\"x86\",\"toolchain\":\"gcc\"}]}\n"
    );
    folder.run("matrix --target tricore --toolchain gcc").exits(2);
}

#[test]
fn the_manual_and_the_completions_have_every_command_and_option() {
    let folder = Folder::new();
    let manual = std::fs::read_to_string(checkout("docs/commands.md")).unwrap();
    let completions = folder.run("completions bash");
    let help = folder.run("--help");
    let commands = help.exits(0).text.split_once("Commands:\n").unwrap().1.lines();
    let commands = commands.filter_map(|line| line.split_whitespace().next());
    for command in commands.take_while(|command| *command != "help") {
        assert!(manual.contains(&format!("`{command}")), "{command}");
        let help = folder.run(&format!("{command} -h"));
        let words = help.exits(0).text.split([' ', '\n', ',', ';']);
        for option in words.filter(|word| word.starts_with("--") && *word != "--help") {
            assert!(manual.contains(&format!("`{option}")), "{command} {option}");
            completions.says(option);
        }
    }
}
