//! Built-in references that no built-in case uses, on right code and on wrong.

use crate::common::Folder;
use crate::run::run;

const CASES: &str = r#"
format: 1
cases:
  - {name: offset, reference: sub, sizes: {n: 0..40}, inputs: {a: "f32[n]", b: f32}, outputs: {out: "f32[n]"},
     routine: "offset(a, b, out, n)"}
  - {name: shares, reference: floordiv, generator: quotients, sizes: {n: 0..40}, inputs: {a: u32, b: "u32[n]"},
     outputs: {out: "u32[n]"}, routine: "shares(a, b, out, n)"}
  - {name: cut, reference: truncate, inputs: {a: f32}, outputs: {r: i32}, routine: "r = cut(a)"}
  - {name: clip, reference: saturate, inputs: {a: f32}, outputs: {r: i16}, routine: "r = clip(a)"}
"#;
const CODE: &str = "
void offset(const float *a, float b, float *out, int n) { for (int i = 0; i < n; i++) out[i] = WRONG && i == 9 ? b - a[i] : a[i] - b; }
void shares(unsigned a, const unsigned *b, unsigned *out, int n) { for (int i = 0; i < n; i++) out[i] = a / b[WRONG ? 0 : i]; }
int cut(float a) { return WRONG && a < 0 ? a - 0.5f : a; }
short clip(float a) { return a >= 32767 ? 32767 : a <= -32768 ? -32768 + WRONG : a == a ? (short)a : 0; }
";

#[test]
fn a_scalar_pairs_with_an_array_and_floats_convert_to_integers() {
    let folder = Folder::new();
    folder.write("suite.yaml", "{format: 1, sources: [code.c]}");
    folder.write("cases/more.yaml", CASES).write("code.c", CODE);
    for (wrong, kind) in [(0, "pass"), (1, "value")] {
        let options = format!("--suite . --target arm64,x86 --cases 2100 --cflag=-DWRONG={wrong}");
        let verdicts = run(&folder, &options);
        assert_eq!(verdicts.len(), 8);
        for verdict in verdicts {
            verdict.must_be(kind, "");
        }
    }
}
