//! Tests of the patcher, on objects from real compilers and assemblers.

mod bad_input;
mod causes;
mod execution;
mod final_jump;
mod gnu_ld;
mod layout;
mod listing;
mod ranges;
mod support;
mod tricore;
