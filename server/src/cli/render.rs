//! Diagnostics and the driver's messages for a terminal, with an excerpt of the source.

use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use base::{Code, Db, Severity, SourceFile};
use checks::diagnostics::Diagnostic;

use crate::driver::{Failure, Message, called_from, front_end};

/// Where the text will go, which decides whether it is coloured.
#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

/// `name` is the file's path as the user gave it.
pub fn diagnostic(db: &dyn Db, file: SourceFile, name: &str, diagnostic: &Diagnostic, stream: Stream) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::NOTE.with_name("hint"),
    };
    let (own, elsewhere): (Vec<_>, Vec<_>) = diagnostic.labels.iter().partition(|label| label.file == file);
    // Labels on the operands point at the fault better than a line under all of it would.
    let kind =
        |range| if diagnostic.range.contains_range(range) { AnnotationKind::Primary } else { AnnotationKind::Context };
    let whole = (!own.iter().any(|label| diagnostic.range.contains_range(label.range)))
        .then(|| AnnotationKind::Primary.span(diagnostic.range.into()));
    let labels = own.iter().map(|label| kind(label.range).span(label.range.into()).label(&label.message));
    let excerpt = Snippet::source(file.text(db)).path(name).annotations(whole.into_iter().chain(labels));
    let others = elsewhere.iter().map(|label| {
        let annotation = AnnotationKind::Context.span(label.range.into()).label(&label.message);
        Snippet::source(label.file.text(db)).path(label.file.path(db).to_string_lossy()).annotation(annotation)
    });
    let hint = diagnostic.hint.iter().map(|hint| Level::HELP.with_name("hint").message(hint));
    let title = level.primary_title(&diagnostic.message).id(diagnostic.code.name());
    let group = Group::with_title(title).element(excerpt).elements(others).elements(hint);
    let is_terminal = match stream {
        Stream::Output => std::io::stdout().is_terminal(),
        Stream::Error => std::io::stderr().is_terminal(),
    };
    let renderer = if is_terminal && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty()) {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group]) + "\n\n"
}

/// Its callers are listed as those of a fault are.
pub fn obstacle(db: &dyn Db, file: SourceFile, name: &str, found: Diagnostic) {
    let callers = called_from(&front_end::message_of(db, file, &found).callers);
    let text = diagnostic(db, file, name, &Diagnostic { labels: Vec::new(), ..found }, Stream::Error);
    eprintln!("{}\n{callers}", text.trim_end());
}

pub fn failure(failure: &Failure) {
    match failure {
        Failure::Cancelled => {}
        Failure::Exceeded(budget) => eprintln!("error[{}]: {budget}", Code::LimitExceeded.name()),
        Failure::Fault(message) => with_line("error", message),
        Failure::OutOfCycles(message) => {
            with_line("error", message);
            eprintln!("hint: if no loop is endless, raise the limit with `--cycle-limit`");
        }
        Failure::OutOfMemory { message, megabytes } => {
            with_line("error", message);
            eprintln!("hint: this machine has {megabytes} MB; `--hardware` describes another");
        }
    }
}

pub fn warnings(warnings: &[Message]) {
    warnings.iter().for_each(|warning| with_line("warning", warning));
}

pub fn notes(notes: &[String]) {
    notes.iter().for_each(|note| eprintln!("note: {note}"));
}

fn with_line(level: &str, Message { text, line, callers }: &Message) {
    eprintln!("{level}: {text}");
    if let Some(line) = line {
        eprintln!(" --> {line}");
        if !line.text.is_empty() {
            eprintln!("{} | {}", line.line, line.text);
        }
    }
    eprint!("{}", called_from(callers));
}
