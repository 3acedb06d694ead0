//! What is particular to a chip: its vectors, its lack of an FPU, and where QEMU differs from it.

use std::iter::repeat;

use itertools::Itertools;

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

#[test]
fn vectors_hold_garbage_and_run_at_each_length() {
    let (folder, options) = (Folder::new(), "--target riscv64_v,arm64_sve --cases 60");
    for verdict in chips(&folder, "{target}.S", &format!("{options} --cflag=-DFIXED")) {
        let count = |key| verdict.must_be("pass", "").trial[key].as_u64().unwrap_or(0);
        assert_eq!(count("inputs") - count("searched"), 60, "{verdict}");
    }
    let verdicts = chips(&folder, "{target}.S", options);
    assert_eq!(verdicts.len(), 8 + 7);
    for verdict in verdicts {
        match verdict.symbol.as_str() {
            "adds_eight" => verdict.must_be("memory", "512 bits (this input passes at 128, 256)"),
            "trusts_lanes" => verdict.must_be("value", "256 bits (this input passes at 128)"),
            "reads_ahead" | "gathers" => verdict.must_be("memory", "past the end of `a`"),
            _ => verdict.must_be("value", "  vectors   128 bits"),
        };
    }

    let file = "out/failures/arm64_sve-gcc-adds_eight.yaml";
    folder.run(&format!("replay {file}")).exits(1).says("512 bits");
    let at = |placement| {
        folder.write("moved.yaml", folder.read(file).replace("vector_bits: 512", placement));
        folder.run("replay moved.yaml")
    };
    at("vector_bits: 256").exits(0);
    at("vector_bits: 2048").exits(1).says("2048 bits");
    at("").exits(1).says("512 bits");
}

#[test]
fn a_vector_length_that_the_emulator_ignores_is_an_error() {
    let folder = Folder::new();
    let target = "{like: arm64_sve, runner: {vector_lengths: [4096]}}";
    folder.write("wide.yaml", format!("{{format: 1, targets: {{wide: {target}}}}}"));
    let options = "--config wide.yaml --target wide --cases 1";
    folder.run(&format!("run ::sum_intarr {options}")).exits(2).says("2048 bits, not 4096");
}

#[test]
fn a_wrong_value_from_libgcc_names_its_routine() {
    let options = "--target armv7mthumb_soft,riscv32_soft --toolchain gcc-12 --cases 1";
    let verdicts = chips(&Folder::new(), "subtracts.c", options);
    verdicts[0].must_be("value", "0x41dfffffffeaaaaa").must_be("value", "support   __aeabi_dsub (");
    verdicts[1].must_be("pass", "");
}

#[test]
fn the_m0_refuses_what_the_m3_takes_in_any_call() {
    for options in ["--cflag=-DLATE=1 --cases 50 --no-trace", "--cflag=-DLATE=1500 --cases 2000"] {
        let targets = "--target armv6mthumb,armv7mthumb_soft";
        let verdicts = chips(&Folder::new(), "late.c", &format!("{targets} {options}"));
        assert_eq!(verdicts.len(), 4);
        for verdict in &verdicts {
            match (verdict.target.as_str(), verdict.symbol.as_str()) {
                ("armv6mthumb", "executes") => {
                    verdict.must_be("trap", "Armv6-M lacks, at executes+")
                }
                ("armv6mthumb", _) => verdict.must_be("trap", "misaligned access, at loads_words+"),
                _ => verdict.must_be("pass", ""),
            };
        }
    }
}

#[test]
fn the_m0_has_the_instructions_of_armv6_m_and_no_others() {
    let has = "mov ip, lr; bl 1f; 1: mov lr, ip | dsb; dmb; isb | yield; sev; nop | rev r0, r0; sxth r0, r0 \
        | mrs r0, primask; cpsid i; msr primask, r0 | mrs r0, apsr; msr apsr_nzcvq, r0 | b 1f; clrex; 1:";
    let lacks = "cbz r0, 1f; nop; 1: | cbnz r0, 1f; nop; 1: | it eq; moveq r0, r0 | movw r0, #1 | b.w 1f; 1: \
        | beq.w 1f; 1: | nop.w | clrex | umull r0, r1, r0, r1 | mrs r0, basepri | mrs r0, faultmask | cpsie f";
    let bodies =
        [(has, "pass"), (lacks, "trap")].map(|(all, kind)| all.split('|').zip(repeat(kind)));
    let (folder, bodies) = (Folder::new(), bodies.into_iter().flatten().collect_vec());
    let (mut source, mut cases) = (".syntax unified; .arch armv7-m; .thumb\n".to_owned(), vec![]);
    for (index, (body, _)) in bodies.iter().enumerate() {
        source += &format!(".global f{index}; .thumb_func; f{index}: {body}; bx lr\n");
        cases.push(format!("{{name: f{index}, inputs: {{a: int}}, routine: f{index}(a)}}"));
    }
    folder.write("f.S", source).write("suite.yaml", "{format: 1, sources: [f.S]}");
    folder.write("cases/f.yaml", format!("{{format: 1, cases: [{}]}}", cases.join(", ")));
    let verdicts = run(&folder, "--suite . --target armv6mthumb --cases 2");
    assert_eq!(verdicts.len(), bodies.len());
    for verdict in verdicts {
        let (body, kind) = bodies[verdict.symbol[1..].parse::<usize>().unwrap()];
        assert!(
            verdict.is(kind, if kind == "trap" { "Armv6-M lacks" } else { "" }),
            "{body}: {verdict}"
        );
    }
}

#[test]
fn a_compiled_stencil_on_the_m0_is_told_why_it_cannot_jump() {
    let folder = Folder::new();
    folder.write("f.c", "void result_int(int); void neg_int(unsigned a) { result_int(-a); }");
    let verdicts = run(&folder, "::neg_int --source f.c --target armv6mthumb");
    verdicts[0].must_be("tail-call", "Write the jump in assembly");
}

/// The nightly matrix runs all of it.
#[test]
fn a_slice_of_the_built_in_suite_passes_on_each_variant() {
    let targets = "armv6mthumb,armv7mthumb_soft,riscv32_soft,riscv64_v,arm64_sve,x86_64_avx2";
    let symbols = "::matvec_intarr_floatarr ::aux_arr_sum_int ::floordiv_float_int ::chains";
    let options = format!("{symbols} --target {targets} --toolchain gcc,clang --cases 40");
    let verdicts = run(&Folder::new(), &options);
    assert!(verdicts.len() >= 6 * 2 * 4);
    verdicts.iter().for_each(|it| _ = it.must_be("pass", ""));
}
