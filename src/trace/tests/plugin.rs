//! Loading the plugin, and what it says of the emulator.

use super::support::Bench;
use crate::testing::assert_mentions;
use crate::trace::{Detail, Hooks, Limits, Tracer};

#[test]
fn a_plugin_that_never_ran_is_an_error() {
    let hooks = Hooks { begins: &[], ends: &[], stack_bias: 0 };
    let mut tracer = Tracer::new(&Bench::new("arm64").rules, &hooks).unwrap();
    let limits = Limits {
        executable: &[],
        operands: &[],
        stack: 0..0,
        stack_pointer: 0,
        frame_end: 0,
        detail: Detail::Nothing,
    };
    tracer.expect(&limits).unwrap();
    tracer.end_script().unwrap();
    assert_mentions(tracer.check_installed().unwrap_err(), &["without the tracer's plugin"]);
    assert_mentions(tracer.trace(0).err().unwrap(), &["did not see a call"]);
}

#[test]
fn emulators_say_that_they_load_plugins() {
    for target in ["arm64", "armv7mthumb", "tricore"] {
        assert!(Bench::new(target).toolset.emulator.loads_plugins().unwrap());
    }
}

#[test]
fn an_erratum_is_named_if_it_ran_on_a_version_that_has_it() {
    // `dextr %d0, %d1, %d2, 0`, which the assembler lacks.
    let calls = Bench::new("tricore").run("jeq %d4, 0, .L1; .word 0x00002177; .L1: ret", &[0, 1]);
    let [skips, runs] = calls.traces()[..] else { unreachable!() };
    let old = "QEMU emulator version 7.2.19 (Debian 1:7.2+dfsg-7)";
    assert_mentions(runs.errata(old).join("\n"), &["`dextr` at position 0", "--emulator qemu-10"]);
    assert!(skips.errata(old).is_empty());
    assert!(runs.errata("QEMU emulator version 10.0.2").is_empty());
}
