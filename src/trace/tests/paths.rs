//! Where two calls part.

use super::support::Bench;
use crate::trace::{Detail, Parting};

/// How the calls with 0 and `n` part.
fn parting(target: &str, body: &str, n: u32) -> Option<(String, bool)> {
    let calls = Bench { detail: Detail::Events, ..Bench::new(target) }.run(body, &[0, n]);
    let [one, other] = calls.traces()[..] else { unreachable!() };
    let parting = Parting::of(one.events(), other.events());
    assert_eq!(parting.is_some(), one.digest() != other.digest(), "{body}");
    assert_eq!(parting, Parting::of(other.events(), one.events()));
    parting.map(|it| (calls.image.locate(it.pc).unwrap(), it.is_branch))
}

#[test]
fn a_branch_or_an_address_that_depends_on_an_argument_is_found() {
    for (target, body, place, is_branch) in [
        ("arm64", "ldr w3, [x0]; cbz w2, 1f; ldr w3, [x0]; 1: ret", "f+0x4", true),
        ("arm64", "ldr w3, [x0]; nop; ldrb w3, [x0, x2]; ret", "f+0x8", false),
        ("armv7", "cmp r2, #0; ldreq r3, [r0]; bx lr", "f+0x4", false),
        ("armv7", "cmp r2, #0; bxeq lr; bx lr", "f+0x4", true),
        ("mips", "nop; beqz $a2, 1f; lw $t0, 0($a0); nop; 1: jr $ra; nop", "f+0x4", true),
        ("x86_64", "lea rax, [1f+rdx]; jmp rax; 1: nop; ret", "f+0x7", true),
    ] {
        assert_eq!(parting(target, body, 1), Some((place.into(), is_branch)), "{target}: {body}");
    }
}

#[test]
fn a_select_is_no_branch() {
    assert_eq!(parting("arm64", "cmp w2, #0; csel w3, w2, wzr, eq; str w3, [x1]; ret", 1), None);
    assert_eq!(
        parting("armv7thumb", "cmp r2, #0; it eq; moveq r2, #3; str r2, [r1]; bx lr", 1),
        None
    );
}
