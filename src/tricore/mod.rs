//! A small TriCore back end, for machines without a vendor's toolchain.
//!
//! `ir` parses what clang emits for riscv32, `lower` turns each function into `machine`
//! instructions on virtual registers, `allocate` finds those a home, and `print` and `data` write
//! assembly text. `assemble` reads such text, with `encode` and `elf` making the object.

mod allocate;
mod assemble;
mod data;
mod elf;
mod encode;
mod ir;
mod lower;
mod machine;
mod print;
#[cfg(test)]
mod tests;

use std::fmt::Display;

pub use assemble::assemble;

/// Why IR or assembly text was refused, and where.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn unsupported(construct: impl Display) -> Self {
        Self(format!(
            "{construct} is not supported by the built-in TriCore back end; \
             avoid it, or build with tricore-elf-gcc"
        ))
    }

    fn expected(what: &str, found: impl Display) -> Self {
        Self(format!("expected {what}, found `{found}`"))
    }

    fn within(self, place: impl Display) -> Self {
        Self(format!("{place}: {self}"))
    }
}

/// Translates the LLVM IR that clang emits for `riscv32` into a relocatable TriCore ELF object.
pub fn translate(llvm_ir: &str) -> Result<Vec<u8>> {
    let module = ir::parse(llvm_ir)?;
    let mut text = String::new();
    if let Some(producer) = module.producer {
        text += &format!(".ident {producer}\n");
    }
    for name in &module.weak_references {
        text += &format!(".weak {}\n", print::symbol(name));
    }
    for function in &module.functions {
        let name = function.symbol.name;
        let mut code = lower::function(function, &module)
            .map_err(|error| error.within(format_args!("function `{name}`")))?;
        let allocation = allocate::registers(&mut code);
        text += &print::function(&function.symbol, &code, &allocation);
    }
    for global in &module.globals {
        let name = global.symbol.name;
        text += &data::global(global).map_err(|e| e.within(format_args!("variable `{name}`")))?;
    }
    assemble(&text)
}
