//! Runs a function under the tracer, with a few lines of assembly in place of the agent.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use crate::link::{Binding, Image, Linker, Object, Piece, Unit};
use crate::testing::{source, toolsets};
use crate::toolchain::Toolset;
use crate::trace::{Coverage, Detail, Hooks, Limits, RuleFile, Rules, Trace, Tracer};

/// One for each instruction set, and the boards among Thumb's.
pub const TARGETS: [&str; 13] = [
    "arm64",
    "armv6",
    "armv7thumb",
    "armv7mthumb",
    "armv81mthumb",
    "riscv32",
    "riscv64",
    "x86",
    "x86_64",
    "tricore",
    "sparc64",
    "mips",
    "s390x",
];

/// From the start of `memory`: what `f` may read, what it may write, its stack, and the top of that.
const INPUT: u64 = 0x100;
const OUTPUT: u64 = 0x200;
pub const BUFFER_BYTES: u64 = 64;
const STACK: u64 = 0x400;
const TOP: u64 = 0x2000;

/// A target with its default compiler.
pub struct Bench {
    pub toolset: Toolset,
    pub rules: Arc<Rules>,
    pub detail: Detail,
    /// Where the function is placed, from the start of the code.
    pub position: u64,
}

/// The calls of `f(input, output, n)`, one for each `n`.
pub struct Calls {
    pub tracer: Tracer,
    pub unit: Unit,
    pub image: Image,
    count: usize,
}

impl Bench {
    pub fn new(target: &str) -> Self {
        Self::with(target, &[])
    }

    pub fn with(target: &str, toolchain: &[&str]) -> Self {
        let toolset = toolsets(&[target], toolchain).remove(0);
        let rules = RuleFile::load().unwrap().rules(&toolset.target).unwrap();
        Self { toolset, rules, detail: Detail::Nothing, position: 0x2000 }
    }

    pub fn compile(&self, name: &str, text: &str, flags: &str) -> Arc<Object> {
        let base = self.toolset.compiler.base_flags().into_iter();
        let flags = base.chain(flags.split_whitespace().map(String::from)).collect_vec();
        let bytes = self.toolset.compiler.compile(&source(name, text), &flags).unwrap();
        let bytes = bytes.unwrap_or_else(|fault| panic!("{}: {fault}", self.toolset.target.name));
        Arc::new(Object::parse(name.into(), bytes, self.toolset.target.isa).unwrap())
    }

    pub fn unit(&self, object: Arc<Object>, symbol: &str) -> Unit {
        let linker = Linker::new(self.toolset.target.isa, vec![object], vec![]).unwrap();
        linker.unit(symbol, &|name| name.starts_with("hole")).unwrap()
    }

    fn assemble(&self, symbol: &str, body: &str) -> Arc<Object> {
        let syntax = match self.toolset.target.isa.name {
            "arm" => ".syntax unified; .arm",
            "thumb" => ".syntax unified; .thumb",
            "mips" => ".set noreorder",
            "x86" | "x86_64" => ".intel_syntax noprefix",
            _ => "",
        };
        let text = format!("{syntax}; .text; .global {symbol}; .type {symbol}, @function; {body}");
        let text = if syntax.contains("unified") { text.replace('@', "%") } else { text };
        self.compile("source.S", &(text.replace("; ", "\n") + "\n"), "")
    }

    /// `body` is assembly, with semicolons between its statements.
    pub fn run(&self, body: &str, arguments: &[u32]) -> Calls {
        println!("{}: {body}", self.toolset.target.name);
        self.run_unit(self.unit(self.assemble("f", &format!("f: {body}")), "f"), arguments)
    }

    pub fn run_c(&self, text: &str, flags: &str, arguments: &[u32]) -> Calls {
        self.run_unit(self.unit(self.compile("source.c", text, flags), "f"), arguments)
    }

    fn run_unit(&self, unit: Unit, arguments: &[u32]) -> Calls {
        let target = &self.toolset.target;
        let code = target.runner.board.map_or(0x1000_0000, |board| board.agent);
        let mut image =
            Image::new(target.isa, code..code + 0x8000, code + 0x2_0000..code + 0x4_0000);
        let object = self.assemble("start", &self.caller(arguments));
        let caller = self.unit(object.clone(), "start");
        let entry = (code + self.position) | target.isa.default_mode as u64;
        image.copy(&[Piece { unit: &caller, bind: &|_| Binding::Code(entry) }]).unwrap();
        image.link(&unit).unwrap();
        image.seek(code + self.position);
        assert_eq!(image.load(&unit, &|_| 0).unwrap(), entry);

        let address = |name: &str| image.address_of(name).unwrap();
        let labels =
            |name, count| (0..count).map(|it| address(&format!("{name}{it}"))).collect_vec();
        let (begins, ends) = (labels("begin", arguments.len() + 1), labels("end", arguments.len()));
        let (stack_bias, pushed, own) = match target.isa.name {
            "sparc64" => (2047, 0, 176),
            "s390x" => (0, 0, 160),
            "mips" => (0, 0, 16),
            "x86" => (0, 4, 12),
            "x86_64" => (0, 8, 0),
            _ => (0, 0, 0),
        };
        let mut tracer =
            Tracer::new(&self.rules, &Hooks { begins: &begins, ends: &ends, stack_bias }).unwrap();
        tracer.load(&image, &[&caller]).unwrap();
        let memory = address("memory");
        let buffer = |at| memory + at..memory + at + BUFFER_BYTES;
        let limits = Limits {
            operands: &[(buffer(INPUT), false), (buffer(OUTPUT), true)],
            executable: &[],
            stack: memory + STACK..memory + TOP + 0x400,
            stack_pointer: memory + TOP - stack_bias - pushed,
            frame_end: memory + TOP + own,
            detail: self.detail,
        };
        arguments.iter().for_each(|_| tracer.expect(&limits).unwrap());
        tracer.end_script().unwrap();
        self.emulate(&tracer, &image.executable(address("start"), &object), arguments.len());
        Calls { tracer, unit, image, count: arguments.len() }
    }

    fn emulate(&self, tracer: &Tracer, executable: &[u8], calls: usize) {
        let [mut program, ram] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        program.write_all(executable).unwrap();
        program.as_file().set_permissions(PermissionsExt::from_mode(0o755)).unwrap();
        let runner = &self.toolset.target.runner;
        let size = runner.board.map_or(0, |board| board.backing);
        ram.as_file().set_len(size).unwrap();
        let arguments = runner.args_at(runner.length(None)).map(|it| {
            (it.replace("{agent}", program.path().to_str().unwrap()))
                .replace("{ram}", ram.path().to_str().unwrap())
                .replace("{ram_size}", &size.to_string())
        });
        let mut command = self.toolset.emulator.command();
        command.args(tracer.arguments()).args(arguments).stdin(Stdio::null()).stderr(Stdio::null());
        // A crash may leave a core file.
        let folder = tempfile::tempdir().unwrap();
        command.current_dir(&folder);
        let mut emulator = command.spawn().unwrap();
        // SAFETY: it is a reference.
        let is_done = || unsafe { std::ptr::read_volatile(&tracer.table().begun) } > calls;
        for _ in 0..10_000 {
            if is_done() || emulator.try_wait().unwrap().is_some() {
                break;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        emulator.kill().unwrap();
        let status = emulator.wait().unwrap();
        assert!(is_done(), "{}: {status}", self.toolset.target.name);
        tracer.check_installed().unwrap();
    }

    /// Calls `hole_f` with each argument, and then begins one more call, to say that it is done.
    fn caller(&self, arguments: &[u32]) -> String {
        let target = &self.toolset.target;
        let (start, call, jump) = match target.isa.name {
            "aarch64" => (
                "",
                "ldr x0, =IN; ldr x1, =OUT; ldr x2, =TOP; mov sp, x2; ldr x2, =ARG; BEGIN: bl hole_f",
                "b",
            ),
            "arm" | "thumb" => (
                // A board starts from its vector table, with its float unit off.
                if target.runner.board.is_some() {
                    "ldr r0, =0xe000ed88; mov r1, #0xf00000; str r1, [r0]; isb"
                } else {
                    ""
                },
                "ldr r0, =IN; ldr r1, =OUT; ldr r2, =TOP; mov sp, r2; ldr r2, =ARG; BEGIN: bl hole_f",
                "b",
            ),
            "riscv32" | "riscv64" => {
                ("", "la a0, IN; la a1, OUT; la sp, TOP; li a2, ARG; BEGIN: jal hole_f", "j")
            }
            "x86" => (
                "",
                "lea esp, [TOP+12]; push ARG; lea eax, [OUT]; push eax; lea eax, [IN]; push eax; BEGIN: call hole_f",
                "jmp",
            ),
            "x86_64" => (
                "",
                "lea rdi, [IN]; lea rsi, [OUT]; lea rsp, [TOP]; mov edx, ARG; BEGIN: call hole_f",
                "jmp",
            ),
            "sparc64" => (
                "",
                "set IN, %o0; set OUT, %o1; set TOP-2047, %g1; mov %g1, %sp; set ARG, %o2; BEGIN: call hole_f; nop",
                "ba,a",
            ),
            "mips" => (
                "",
                "la $a0, IN; la $a1, OUT; la $sp, TOP; li $a2, ARG; BEGIN: jal hole_f; nop",
                "b",
            ),
            "s390x" => (
                "",
                "larl %r2, IN; larl %r3, OUT; larl %r15, TOP; llilf %r4, ARG; BEGIN: brasl %r14, hole_f",
                "j",
            ),
            "tricore" => (
                // A list of three context areas, at 0x8000.
                "movh.a %a2, 1; lea %a2, [%a2]-0x8000; mov %d0, 0x200; mtcr 0xfe38, %d0; \
                 mov %d0, 0x201; st.w [%a2]0, %d0; mov %d0, 0x202; st.w [%a2]64, %d0; \
                 mov %d0, 0x203; st.w [%a2]128, %d0; mov %d0, 0x9ff; mtcr 0xfe04, %d0; isync",
                "movh.a %a4, hi:IN; lea %a4, [%a4]lo:IN; movh.a %a5, hi:OUT; lea %a5, [%a5]lo:OUT; \
                 movh.a %a10, hi:TOP; lea %a10, [%a10]lo:TOP; movh %d4, hi:ARG; addi %d4, %d4, lo:ARG; BEGIN: call hole_f",
                "j",
            ),
            isa => panic!("no caller for {isa}"),
        };
        let calls = arguments.iter().enumerate().map(|(index, argument)| {
            let places = [("IN", INPUT), ("OUT", OUTPUT), ("TOP", TOP)];
            let call = call.replace("BEGIN", &format!(".global begin{index}; begin{index}"));
            let call = places
                .iter()
                .fold(call, |call, (name, at)| call.replace(name, &format!("memory+{at}")));
            format!(
                "{}; .global end{index}; end{index}: nop",
                call.replace("ARG", &argument.to_string())
            )
        });
        let is_cortex_m = target.runner.board.is_some() && target.isa.name == "thumb";
        let vectors = if is_cortex_m { ".word 0, start" } else { "" };
        let (calls, last) = (calls.format("; "), arguments.len());
        format!(
            "{vectors}; start: {start}; {calls}; .global begin{last}; begin{last}: nop; idle: {jump} idle; nop; \
             .data; .balign 64; .global memory; memory: .zero {}",
            TOP + 0x400
        )
    }
}

impl Calls {
    pub fn traces(&self) -> Vec<Trace<'_>> {
        (0..self.count).map(|index| self.tracer.trace(index).unwrap()).collect()
    }

    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::new(&self.tracer.rules, &self.unit);
        self.traces().iter().for_each(|trace| _ = coverage.add(trace));
        coverage
    }
}
