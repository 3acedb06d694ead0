//! Tests three numeric kernels through the public API. README.md has the commands.

mod references;

fn main() -> std::process::ExitCode {
    references::harness().suite("examples/kernels").run()
}
