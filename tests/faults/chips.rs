//! What is particular to a chip: its vectors, its lack of an FPU, and where QEMU differs from it.

use crate::common::Folder;
use crate::run::{Verdict, fixture, run};

/// Runs a source of chips/ against the cases there.
fn chips(folder: &Folder, source: &str, options: &str) -> Vec<Verdict> {
    let (suite, source) = (fixture("chips"), fixture(&format!("chips/{source}")));
    run(folder, &format!("--suite {suite} --source {source} {options}"))
}

#[test]
fn only_what_the_chip_reads_counts_as_read() {
    for tracing in ["", "--no-trace"] {
        let options = format!("--target x86,x86_64_avx2 --cases 40 {tracing} --cflag=-DSTRAY");
        for (stray, kind, words) in [(0, "pass", ""), (1, "memory", " of `a` (index ")] {
            let verdicts = chips(&Folder::new(), "overreads.c", &format!("{options}={stray}"));
            assert_eq!(verdicts.len(), 2 + 10);
            verdicts.iter().for_each(|it| _ = it.must_be(kind, words));
        }
    }
}

#[test]
fn a_step_through_a_guard_counts_as_one_instruction() {
    let folder = Folder::new();
    let body = "vfmadd231ss -4(%rdi, %rsi, 4), %xmm0, %xmm0; nop; ret";
    folder.write("f.S", format!(".global fuses_float; fuses_float: mov %esi, %esi; {body}\n"));
    let options = format!("--suite {} --source f.S --target x86_64_avx2", fixture("chips"));
    let verdicts = run(&folder, &format!("{options} --cases 40"));
    assert_eq!(verdicts[0].must_be("pass", "").trial["instructions"], 4.0);
}
