//! The `hookline` command.

fn main() -> std::process::ExitCode {
    hookline_command::main()
}
