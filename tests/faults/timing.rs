//! `constant_time`: a path or an address that depends on a secret must fail, and nothing else.

use crate::common::Folder;
use crate::run::run;

const CODE: &str = r#"
static const unsigned char table[256] = {99, 124, 119, 123};

void look_up(const unsigned char *key, unsigned char *out, int n) {
    for (int i = 0; i < n; i++) out[i] = LEAKS ? table[key[i]] : table[i] ^ key[i];
}

void pick(unsigned bit, const unsigned *a, const unsigned *b, unsigned *out, int n) {
    const unsigned mask = -(bit & 1);
    for (int i = 0; i < n; i++) out[i] = (a[i] & mask) | (b[i] & ~mask);
}

/* Its path depends on the calls before it and on a public value, but on only one secret in 2^32. */
void rare(unsigned key, unsigned mode, volatile unsigned *out) {
    static unsigned calls;
    if (++calls % 3 == 0) *out = 0;
    if (mode & 1) *out = 1;
    if (LEAKS && key == 0x2545f491) *out = 2;
}

extern volatile int ref_key[], ref_out[];
void next(void);
void stencil(void) {
    if (!LEAKS || ref_key[0] & 4) ref_out[0] = 1;
    next();
}
"#;

const CASES: &str = "
format: 1
cases:
  - name: look_up
    sizes: {n: 0..200}
    inputs: {key: 'u8[n]'}
    scratch: {out: 'u8[n]'}
    routine: look_up(key, out, n)
    constant_time: [key]
  - name: pick
    sizes: {n: 1..8}
    inputs: {bit: u32, a: 'u32[n]', b: 'u32[n]'}
    scratch: {out: 'u32[n]'}
    routine: pick(bit, a, b, out, n)
    constant_time: [bit, a, b]
  - name: rare
    inputs: {key: u32, mode: u32}
    scratch: {out: 'u32[1]'}
    routine: rare(key, mode, out)
    constant_time: [key]
  - name: stencil
    sizes: {n: 1..100}
    inputs: {key: 'i32[n]'}
    scratch: {out: 'i32[n]'}
    stencil: {name: stencil, holes: {ref_key: key, ref_out: out}, continuation: next}
    constant_time: [key]
";

const SELECTION: &str = "--suite . --target arm64,armv7mthumb,tricore ::look_up ::rare ::stencil";

fn suite(cases: &str) -> Folder {
    let folder = Folder::new();
    folder.write("suite.yaml", "format: 1\nsources: [code.c]").write("code.c", CODE);
    folder.write("cases/secrets.yaml", cases);
    folder
}

#[test]
fn leaks_fail_with_two_small_inputs_that_replay() {
    let folder = suite(CASES);
    let verdicts = run(&folder, &format!("{SELECTION} --cflag=-DLEAKS=1"));
    assert_eq!(verdicts.len(), 9);
    for verdict in verdicts {
        let place = format!("depends on `key`, at {}+0x", verdict.symbol);
        verdict.must_be("timing", &place).must_be("timing", "\n  other  ");
        let words = match &*verdict.symbol {
            "look_up" => ["the address touched", "key: u8[n] = [0]", "key: u8[n] = [1]"],
            "rare" => ["625341585", "key: u32 = 0 ", "by the search"],
            _ => ["n = 1\n", "key: i32[n] = [0]", "  executing "],
        };
        assert!(words.iter().all(|words| verdict.is("timing", words)), "{verdict}");
        let replay = format!("replay out/{}", verdict.trial["failure"]["replay"].as_str().unwrap());
        folder.run(&replay).exits(1).says(&place);
        folder.run(&format!("{replay} --cflag=-DLEAKS=0")).exits(0);
    }
}

#[test]
fn code_without_leaks_passes_but_only_under_the_tracer() {
    let (folder, options) = (suite(CASES), format!("{SELECTION} --cflag=-DLEAKS=0"));
    folder.run(&format!("run {options}")).exits(0).says("9 passed");
    let untraced = folder.run(&format!("run {options} --no-trace"));
    untraced
        .exits(2)
        .says("9 skipped")
        .says("`constant_time` needs an emulator that loads plugins");
}

#[test]
fn a_mask_that_only_the_newer_clang_turns_into_a_branch_fails_only_there() {
    let options = "--suite . --target armv7mthumb --cflag=-DLEAKS=0 ::pick --toolchain";
    run(&suite(CASES), &format!("{options} clang-16"))[0].must_be("pass", "");
    run(&suite(CASES), &format!("{options} clang"))[0]
        .must_be("timing", "the path taken depends on `bit`, at pick+0x");
}

#[test]
fn secrets_that_cannot_vary_are_refused() {
    for (key, secret, words) in [
        ("'u8[n]'", "kye", "`kye`"),
        ("'u8[n]'", "", "it is empty"),
        ("'u8[n]'", "out", "`out` has no value on entry"),
        ("'u8[n]'", "n", "`n` is a dimension"),
        ("'u8 = [n]'", "key", "`key` is computed"),
        ("{type: 'u8[n]', range: 7..7}", "key", "has nothing to compare"),
    ] {
        let cases = CASES.replacen("'u8[n]'", key, 1).replacen("[key]", &format!("[{secret}]"), 1);
        let outcome = suite(&cases).run("run --suite . --target arm64 --cflag=-DLEAKS=0 look_up");
        outcome.exits(2).says("`constant_time`").says(words);
    }
}
