//! `hookline emit`: the interface for any other language.

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use hookline::{Event, Verdict};

use crate::failure::Exit;
use crate::policy::{PolicyArgs, note_no_policy, show_warnings};

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}}' | hookline emit"#)]
pub(crate) struct Args {}

/// A line that is no event is answered with a deny, so that each line has its verdict. The exit code is then 1.
pub(crate) fn run(policy: &PolicyArgs, Args {}: Args) -> Exit {
    let engine = policy.open()?;
    note_no_policy(&engine)?;
    let (mut input, mut output) = (io::stdin().lock(), io::BufWriter::new(io::stdout().lock()));
    let (mut line, mut code) = (Vec::new(), ExitCode::SUCCESS);
    for number in 1_u64.. {
        line.clear();
        let most = engine.limits().event_bytes as u64 + 2;
        let length = input.by_ref().take(most).read_until(b'\n', &mut line)?;
        if length == 0 {
            break;
        }
        let event = if length as u64 == most && !line.ends_with(b"\n") {
            Event::from_long_line(&line, &mut input, &engine.limits())?
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            Event::from_json(line.trim_ascii_end(), &engine.limits())
        };
        match event {
            Ok(event) => serde_json::to_writer(&mut output, &engine.emit(super::user::with_login(event)))?,
            Err(error) => {
                let message = format!("line {number}: {error}");
                writeln!(io::stderr(), "hookline: {}", hookline::internal::visible(&message))?;
                serde_json::to_writer(&mut output, &Verdict::unreadable(&message))?;
                code = ExitCode::FAILURE;
            }
        }
        output.write_all(b"\n").and_then(|()| output.flush())?;
        show_warnings(&engine);
    }
    Ok(code)
}
