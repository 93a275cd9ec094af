//! The `hookline` command.

fn main() -> std::process::ExitCode {
    hookline::command::main()
}
