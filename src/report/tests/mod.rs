//! Reports, known failures, `merge` and `compare`, on made-up runs.

mod compare;
mod files;
mod merge;
mod rules;
mod samples;
mod text;
mod tracer;
