use super::samples::*;
use crate::kind::Kind;
use crate::report::{Build, Status, Trial};
use crate::rules::{Accepted, KnownFailure, VersionRange};

const RULES: &str = "format: 1
known_failures:
  - target: [x86, 'armv7*']
    symbol: floordiv_*
    kind: [value, trap]
    compiler_version: '>=16, <19'
    emulator_version: 7.2
    reason: excess precision
";

fn read(text: &str) -> anyhow::Result<Vec<KnownFailure>> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("known.yaml");
    std::fs::write(&file, text)?;
    KnownFailure::read(&file)
}

fn applied(mut trial: Trial, compiler: &str, emulator: &str) -> Trial {
    let (compiler, emulator) = (tool("clang", compiler), tool("qemu", emulator));
    let (target, toolchain) = (trial.target.clone(), trial.toolchain.clone());
    let build = Build { target, toolchain, compiler, emulator, ..Build::default() };
    trial.apply(&read(RULES).unwrap(), &build, |_| true);
    trial
}

#[test]
fn a_rule_excuses_only_what_it_names() {
    let name = "armv7thumb::clang::floordiv_int";
    let excused = applied(failed(name, Kind::Trap), "16.0.6", "7.2.22");
    assert_eq!(excused, known(name, Kind::Trap));
    for (trial, compiler, emulator) in [
        (failed(name, Kind::Memory), "16.0.6", "7.2.22"),
        (failed(name, Kind::Value), "19.1.7", "7.2.22"),
        (failed(name, Kind::Value), "unknown", "7.2.22"),
        (failed(name, Kind::Value), "16.0.6", "7.3.0"),
        (failed("x86_64::clang::floordiv_int", Kind::Value), "16.0.6", "7.2.22"),
        (failed("x86::clang::div_int", Kind::Value), "16.0.6", "7.2.22"),
        (skipped(name), "16.0.6", "7.2.22"),
        (passed(name), "22.1.0", "7.2.22"),
    ] {
        assert_eq!(applied(trial.clone(), compiler, emulator), trial);
    }
}

#[test]
fn the_known_kinds_are_there_before_a_trial_runs() {
    let (compiler, emulator) = (tool("clang", "16.0.6"), tool("qemu", "7.2.22"));
    let build = Build { target: "x86".into(), compiler, emulator, ..Build::default() };
    let rules = read(RULES).unwrap();
    assert_eq!(build.known_kinds(&rules, "floordiv_int"), [Kind::Value, Kind::Trap]);
    assert_eq!(build.known_kinds(&rules, "div_int"), []);
}

#[test]
fn an_unexpected_pass_fails_and_names_the_rule() {
    let trial = applied(passed("x86::clang::floordiv_int"), "18.1.0", "7.2.0");
    assert_eq!(trial.status, Status::Fail);
    assert_eq!(applied(trial.clone(), "18.1.0", "7.2.0"), trial, "its rule must not excuse it");
    let failure = trial.failure.unwrap();
    assert_eq!(failure.kind, Kind::Value);
    assert_mentions(&failure.message, &["unexpected pass", "remove", "floordiv_*", "known.yaml"]);
}

#[test]
fn versions_are_found_in_a_tools_own_words() {
    for (range, text) in [
        ("12.2", "aarch64-linux-gnu-gcc-12 (Debian 12.2.0-14) 12.2.0"),
        ("13.3.1", "arm-none-eabi-gcc (Arm GNU Toolchain 13.4.Rel1 (Build arm-13.24)) 13.3.1 2024"),
        ("=19.1.7", "Debian clang version 19.1.7 (3~deb12u1)"),
        (">=10", "qemu-x86_64 version 10.0.2 (Debian 1:10.0.2+ds-2)"),
        ("22", "22.0.0git"),
        ("<12", "11"),
    ] {
        assert!(VersionRange::try_from(range.to_string()).unwrap().contains(text), "{text}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    for (good, bad, cause) in [
        ("format: 1", "format: 2\nnews: 1", "format 2"),
        ("reason: excess precision", "reason: ' '", "reason"),
        ("reason: excess precision", "reason: null", "reason"),
        ("reason: excess precision", "", "reason"),
        ("symbol:", "symbl:", "symbl"),
        ("floordiv_*", "'floordiv_[a'", "floordiv_[a"),
        ("[value, trap]", "valu", "tail-call"),
        ("[value, trap]", "[]", "one or more"),
        (">=16, <19", "sixteen", "version range"),
    ] {
        assert_mentions(&refusal(read(&RULES.replace(good, bad))), &["known.yaml", cause]);
    }
}

#[test]
fn the_manuals_examples_load() {
    let pages =
        [include_str!("../../../docs/reports.md"), include_str!("../../../docs/upgrading.md")];
    let blocks = pages.iter().flat_map(|page| page.split("```"));
    let examples: Vec<&str> = blocks.filter_map(|block| block.strip_prefix("yaml\n")).collect();
    assert_eq!(read(examples[0]).unwrap().len(), 2);
    let accepted = examples[1].strip_prefix("accept:").unwrap();
    assert_eq!(crate::yaml::parse::<Vec<Accepted>>(accepted).unwrap().len(), 1);
}
