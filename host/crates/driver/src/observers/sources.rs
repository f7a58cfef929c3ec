//! Pointing a pass's diagnostics at the program's source, where the module says where that is.

use std::path::{Path, PathBuf};

use dynpass_ir::llvm::Metadata;
use dynpass_ir::{Attr, Diagnostic, SourceLocation};
use dynpass_syntax::{Level, Message, Place, Source};
use rustc_hash::FxHashMap;

/// What starts the list of passes in a comment that silences them.
const IGNORE: &str = "dynpass-ignore(";

/// The source files that messages have pointed into.
#[derive(Default)]
pub(super) struct Sources {
    /// By the names that messages give them.
    files: FxHashMap<PathBuf, SourceFile>,
    here: Option<PathBuf>,
}

struct SourceFile {
    /// Unless it could not be read.
    source: Option<Source>,
    in_project: Option<String>,
}

impl Sources {
    /// Moves a message and its notes from the module's text to the source. `message` is that of `diagnostic`.
    pub fn relocate(&mut self, message: &mut Message, diagnostic: &Diagnostic, metadata: Metadata) {
        let notes = std::mem::take(&mut message.notes);
        message.notes = self.place(message, diagnostic.location, metadata);
        for (mut note, given) in notes.into_iter().zip(&diagnostic.notes) {
            let calls = self.place(&mut note, given.location, metadata);
            message.notes.push(note);
            message.notes.extend(calls);
        }
    }

    /// Moves one message, and returns a note for each call through which its operation was inlined.
    fn place(&mut self, message: &mut Message, location: Option<Attr>, metadata: Metadata) -> Vec<Message> {
        let locations =
            location.map(|location| SourceLocation::chain(location, metadata)).unwrap_or_default();
        let mut places = locations.iter().map(|location| self.find(location));
        message.file_in_project = None;
        if let Some((place, in_project)) = places.next() {
            message.place_in_module = message.place.replace(place).map(Box::new);
            message.file_in_project = in_project;
        }
        let call = |(place, file_in_project)| Message {
            place_in_module: message.place_in_module.clone(),
            file_in_project,
            ..Message::new(Level::Note, "inlined from here").at(place)
        };
        places.map(call).collect()
    }

    /// Whether a comment names the message's pass, in its line or alone in the line before.
    pub fn is_ignored(&self, message: &Message) -> bool {
        let (Some(place), Some(position), Some(pass)) = (&message.place, message.position(), &message.pass)
        else {
            return false;
        };
        let Some(SourceFile { source: Some(source), .. }) = self.files.get(Path::new(&place.file)) else {
            return false;
        };
        let line = |number: usize| {
            let rest = &source.bytes[source.offset_of(number, 1)..];
            String::from_utf8_lossy(rest.split(|&byte| byte == b'\n').next().unwrap_or(rest))
        };
        let names_pass = |text: &str| {
            let list = text.split_once(IGNORE).and_then(|(_, rest)| rest.split_once(')'));
            list.is_some_and(|(list, _)| list.split(',').any(|name| name.trim() == pass))
        };
        let is_comment =
            |text: &str| ["//", "/*", "# "].iter().any(|start| text.trim_start().starts_with(start));
        let above = line(position.line.saturating_sub(1).max(1));
        names_pass(&line(position.line)) || is_comment(&above) && names_pass(&above)
    }

    /// The place of a location, and its file's path in the project.
    fn find(
        &mut self,
        SourceLocation { file, directory, line, column, .. }: &SourceLocation,
    ) -> (Place, Option<String>) {
        let here = self.here.get_or_insert_with(|| std::env::current_dir().unwrap_or_default());
        let whole = Path::new(directory).join(file);
        let path = whole.strip_prefix(here).unwrap_or(&whole);
        let SourceFile { source, in_project } =
            self.files.entry(path.to_owned()).or_insert_with(|| SourceFile {
                // Reading a device or a pipe could take for ever.
                source: path.is_file().then(|| Source::open(path).ok()).flatten(),
                in_project: in_project(&whole),
            });
        let (line, column) = (*line as usize, (*column as usize).max(1));
        let found = source.as_ref().map(|source| source.place(source.offset_of(line, column)));
        // A file that has changed since may lack the place.
        let is_there =
            |place: &Place| place.position.as_ref().is_some_and(|at| (at.line, at.column) == (line, column));
        let unread = || Place::unread(path.display().to_string(), line, column);
        (found.filter(is_there).unwrap_or_else(unread), in_project.clone())
    }
}

/// A file's path within the git repository that holds it. The parts of one build run in different folders.
fn in_project(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let root = path.ancestors().skip(1).find(|folder| folder.join(".git").exists())?;
    Some(path.strip_prefix(root).ok()?.display().to_string())
}
