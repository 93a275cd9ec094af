//! Showing things to a person, and asking them. Styles reach a terminal only: [`anstream`] drops them elsewhere.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::builder::styling::{AnsiColor, Style};
use hookline::internal::visible;
use hookline::{Diagnostic, Severity};
use serde::Serialize;

use crate::failure::{Exit, Failure};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARY: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();

/// Anyone's text in a style, with its own escapes made harmless.
pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", visible(&text.to_string()))
}

/// The style of an action, or of an answer in the audit trail.
pub(crate) fn style_of(answer: &str) -> Style {
    match answer {
        "deny" | "reject" | "failed" => BAD,
        "ask" | "defer" => WARY,
        _ => GOOD,
    }
}

/// A labelled value under a heading.
pub(crate) fn row(out: &mut impl Write, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "  {DIM}{label:<8}{DIM:#}{}", visible(text))
}

pub(crate) fn diagnostic(out: &mut impl Write, diagnostic: &Diagnostic) -> io::Result<()> {
    let style = match diagnostic.severity {
        Severity::Error => BAD,
        Severity::Warning => WARY,
        Severity::Note => PLAIN,
    };
    let text = diagnostic.to_string();
    let mut lines = text.lines();
    writeln!(out, "{}", paint(style, lines.next().unwrap_or_default()))?;
    lines.try_for_each(|line| writeln!(out, "{line}"))
}

/// Columns as wide as their longest cell.
pub(crate) fn table<const N: usize>(
    out: &mut impl Write,
    headings: [&str; N],
    rows: impl Iterator<Item = [(Style, String); N]>,
) -> io::Result<()> {
    const WIDEST: usize = 48;
    let rows: Vec<_> = std::iter::once(headings.map(|heading| (DIM, heading.to_owned())))
        .chain(rows.map(|row| row.map(|(style, text)| (style, visible(&text).into_owned()))))
        .collect();
    let mut widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].1.chars().count()).max().unwrap_or(0).min(WIDEST));
    widths[N - 1] = 0;
    for row in rows {
        let cells = row.iter().zip(widths).map(|((style, text), width)| format!("{style}{text:<width$}{style:#}"));
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  "))?;
    }
    Ok(())
}

/// One line of a file. Its tabs stay tabs.
pub(crate) fn source_line(line: &str) -> String {
    line.split('\t').map(visible).collect::<Vec<_>>().join("\t")
}

/// The lines that differ, with a few around them.
pub(crate) fn diff(out: &mut impl Write, before: &str, after: &str) -> io::Result<()> {
    for hunk in crate::diff::hunks(before, after, 3) {
        writeln!(out, "{}", paint(DIM, hunk.header))?;
        for (sign, line) in hunk.lines {
            let style = match sign {
                '-' => BAD,
                '+' => GOOD,
                _ => PLAIN,
            };
            writeln!(out, "{style}{sign}{}{style:#}", source_line(line))?;
        }
    }
    Ok(())
}

/// Goes on only if a person says yes, here or with `--yes`. `otherwise` says what has then not happened.
pub(crate) fn confirm(question: &str, yes: bool, otherwise: &str) -> Result<(), Failure> {
    if yes {
        return Ok(());
    }
    if !io::stdin().is_terminal() {
        return Err(Failure::Refused(format!("{otherwise}: there is no terminal to ask on; pass --yes to agree")));
    }
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::Refused(otherwise.into())),
    }
}

/// One value on one line.
pub(crate) fn print_json(value: &impl Serialize) -> Exit {
    writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A span of time in its largest unit.
pub(crate) fn ago(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds}s ago"),
        60..3600 => format!("{}m ago", seconds / 60),
        3600..86_400 => format!("{}h ago", seconds / 3600),
        _ => format!("{}d ago", seconds / 86_400),
    }
}

/// How long ago an RFC 3339 time was.
pub(crate) fn since(time: &str) -> String {
    humantime::parse_rfc3339(time)
        .map_or_else(|_| time.into(), |time| ago(time.elapsed().unwrap_or_default().as_secs()))
}

/// A path from the working directory, if it lies beneath it.
pub(crate) fn nearby(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    visible(&path.strip_prefix(here).unwrap_or(path).to_string_lossy()).into_owned()
}
