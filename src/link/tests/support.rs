//! Builds objects and links them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::isa::Isa;
use crate::kind::Fault;
use crate::link::{Image, Linker, Object, Unit};
use crate::testing::{checkout, source, tools, toolsets};
use crate::toolchain::{Program, Toolset};

pub const CODE: Range<u64> = 0x40_0000..0x60_0000;
pub const DATA: Range<u64> = 0x70_0000..0x80_0000;

/// A target with one of its compilers.
pub struct Builder {
    pub toolset: Toolset,
    pub isa: &'static Isa,
}

impl Builder {
    pub fn new(target: &str, toolchain: &str) -> Self {
        let toolset = toolsets(&[target], &[toolchain]).remove(0);
        Self { isa: toolset.target.isa, toolset }
    }

    pub fn gcc(target: &str) -> Self {
        Self::new(target, "gcc")
    }

    /// Builds with the base flags and then `flags`.
    pub fn build(&self, source: &Path, flags: &str) -> Vec<u8> {
        let base = self.toolset.compiler.base_flags().into_iter();
        let flags: Vec<_> = base.chain(flags.split_whitespace().map(String::from)).collect();
        let built = self.toolset.compiler.compile(source, &flags).unwrap();
        built.unwrap_or_else(|fault| panic!("{}: {fault}", self.toolset.target.name))
    }

    pub fn parse(&self, name: &str, bytes: Vec<u8>) -> Arc<Object> {
        Arc::new(Object::parse(name.into(), bytes, self.isa).unwrap())
    }

    pub fn compile(&self, text: &str, flags: &str) -> Arc<Object> {
        self.parse("compiled.o", self.build(&source("source.c", text), flags))
    }

    /// Assembles `body` as the function `f`. Statements may be separated by semicolons.
    pub fn assemble(&self, body: &str) -> Arc<Object> {
        let syntax = match self.isa.name {
            "arm" => ".syntax unified; .arm",
            "thumb" => ".syntax unified; .thumb",
            "mips" => ".set noreorder",
            _ => "",
        };
        let text = format!("{syntax}\n.text\n.globl f\n.type f, STT_FUNC\nf: {body}\n");
        self.parse("assembled.o", self.build(&source("source.s", &text), ""))
    }

    pub fn linker(&self, objects: &[Arc<Object>]) -> Linker {
        Linker::new(self.isa, objects.to_vec(), Vec::new()).unwrap()
    }

    /// The function `f` of the assembly `body`.
    pub fn unit(&self, body: &str) -> Result<Unit, Fault> {
        self.linker(&[self.assemble(body)]).unit("f", &is_hole)
    }

    pub fn image(&self) -> Image {
        Image::new(self.isa, CODE, DATA)
    }

    /// One of the GNU binary utilities for the target.
    pub fn binutil(&self, name: &str) -> Program {
        let triple = match self.isa.name {
            "arm" | "thumb" => "arm-none-eabi".into(),
            "riscv32" | "riscv64" => "riscv64-unknown-elf".into(),
            "x86" => "i686-linux-gnu".into(),
            isa => format!("{isa}-linux-gnu"),
        };
        let package = format!("binutils-{}", triple.replace('_', "-"));
        tools().program(&format!("{triple}-{name}"), &package).unwrap()
    }
}

pub fn is_hole(name: &str) -> bool {
    name.starts_with("hole")
}

pub fn fixture(name: &str) -> PathBuf {
    checkout("src/link/tests/fixtures").join(name)
}

/// Runs a tool in `folder`, and requires that it succeeds.
pub fn run(program: &Program, folder: &Path, arguments: &str) {
    let mut command = program.command();
    let output = command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The placed code at these addresses, in an image over [`CODE`].
pub fn bytes(image: &Image, range: Range<u64>) -> &[u8] {
    &image.code()[(range.start - CODE.start) as usize..(range.end - CODE.start) as usize]
}
