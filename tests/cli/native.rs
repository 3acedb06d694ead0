//! `--emulator native`: the agent on the host's own CPU.
#![cfg(target_arch = "x86_64")]

use crate::common::Folder;
use crate::support::{routines, verdicts};

/// Right on QEMU, which lets `xorps` take any address.
const MISALIGNED: &str = r#"int aux_arr_sum_int(const int *a, int n) {
    unsigned sum = 0;
    if (n >= 4) __asm__ volatile("xorps %0, %%xmm0" : : "m"(*a) : "xmm0");
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}"#;

#[test]
fn a_native_run_names_the_cpu_and_the_checks_that_it_lacks() {
    let folder = routines();
    let run = |arguments| folder.run(&format!("run --emulator native --out out {arguments}"));
    run("--target x86_64 --source sum.c").exits(0).says("on this x86_64 CPU").says("coverage");
    assert_eq!(folder.report("out")["builds"][0]["emulator"]["description"], "native");
    run("--target x86_64 --source wrong.c").exits(1);
    let saved = "out/failures/x86_64-gcc-aux_arr_sum_int.yaml";
    folder.run(&format!("replay {saved}")).exits(1).says("[value]");
    folder.run(&format!("replay {saved} --gdb")).exits(2).says("--gdb needs an emulator");
    run("--target arm64").exits(2).says("it needs aarch64");
    folder.run("doctor --emulator native --target x86_64").exits(0).says("x86_64 CPU");
}

#[test]
fn the_features_of_the_cpu_decide_which_targets_run() {
    let folder = routines();
    let config = "format: 1\ntargets:
  alike: {like: x86_64}
  other_flags: {like: x86_64, flags: -mxop}
  future: {like: x86_64, flags: -msse2, native_needs: x86_64 sse2 sse9}";
    folder.write("more.yaml", config);
    let list = "list --emulator native --config more.yaml --target";
    let all = folder.run(&format!("{list} all"));
    all.exits(0).says("alike::").says("x86_64::");
    assert!(["other_flags::", "future::", "arm64::"].iter().all(|it| !all.text.contains(it)));
    folder.run(&format!("{list} future")).exits(2).says("it needs sse9.");
    folder.run(&format!("{list} other_flags")).exits(2).says("no `native_needs`");
}

#[test]
fn emulators_are_not_compared_by_reading() {
    let folder = Folder::new();
    folder.write("helper.c", "void helper(void) {}");
    let upgrade = "upgrade gcc gcc --new-emulator native --target x86_64 --source helper.c";
    folder.run(upgrade).exits(2).says("need code that runs");
}

#[test]
fn a_misaligned_operand_traps_on_the_chip() {
    let folder = Folder::new();
    folder.write("sum.c", MISALIGNED);
    let options = "--target x86_64 --source sum.c --no-trace --cases 100 --out out";
    folder.run(&format!("upgrade gcc gcc --new-emulator native {options}")).exits(1);
    assert_eq!(verdicts(&folder, "out/new"), ["aux_arr_sum_int fail trap"]);
}
