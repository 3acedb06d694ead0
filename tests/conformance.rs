//! Every stencil and routine of the built-in suite, on every selected target.

fn main() -> std::process::ExitCode {
    stencilcheck::Harness::new().run()
}
