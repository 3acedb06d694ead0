fn main() -> std::process::ExitCode {
    stencilcheck::command_line()
}
