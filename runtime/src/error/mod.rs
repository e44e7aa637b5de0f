//! Error values and their wording.

mod failure;
pub(crate) mod words;

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

pub(crate) use failure::Failures;
pub use failure::{EntityId, Failure};

/// A `Result` whose error is [`Error`] unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, broadly. The message has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Lua source did not parse.
    Syntax,
    /// Lua source ended in the middle of a statement. A prompt should read another line.
    Incomplete,
    /// A script raised an error, or did something that Lua or halua refuses.
    Script,
    /// A value did not fit the type on the other side.
    Conversion,
    /// An object could not be reached: it is borrowed, read-only or gone.
    Access,
    /// Bound Rust code panicked.
    Panic,
    /// A script reached the memory limit.
    Memory,
    /// A call ran past the time limit.
    Timeout,
    /// Values or calls nest too deep, or there are too many of them, or a copy would be too large.
    Limit,
    /// A file could not be read.
    Io,
    /// The host's own error. See [`Error::downcast_ref`].
    Host,
}

/// The one error type of halua.
///
/// `Display` gives the message, which for a script's fault starts with its file and line. The
/// alternate form (`{:#}`) and `Debug` add the Lua traceback.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// Where the bad value lies inside the one being converted, innermost step first.
    path: Vec<String>,
    /// Whether the message came out of Lua, and so names its place already.
    placed: bool,
    traceback: Option<String>,
    cause: Option<Arc<dyn StdError + Send + Sync>>,
    /// The value that a script threw, when the message alone cannot stand for it.
    thrown: Option<Arc<mlua::RegistryKey>>,
    failures: Vec<Failure>,
}

impl Error {
    /// An error with this message.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Host, message)
    }

    /// Wraps one of the host's errors, so that [`downcast_ref`](Self::downcast_ref) finds it again
    /// after it has travelled through Lua.
    pub fn external(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        let error = match error.into().downcast::<Self>() {
            Ok(own) => return *own,
            Err(other) => other,
        };
        match error.downcast::<mlua::Error>() {
            Ok(error) => Self::from(*error),
            Err(error) => Self::new(&error).caused_by(error.into()),
        }
    }

    /// What went wrong, broadly.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The Lua stack at the point of failure, if Lua code was running.
    pub fn traceback(&self) -> Option<&str> {
        self.0.traceback.as_deref()
    }

    /// The host's own error, if one of type `E` caused this.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        let cause = self.0.cause.as_deref()?;
        cause.downcast_ref().or_else(|| cause.downcast_ref::<mlua::Error>()?.downcast_ref())
    }

    /// Each entity that failed, when this error comes from a call over many.
    pub fn failures(&self) -> &[Failure] {
        &self.0.failures
    }

    #[cold]
    pub(crate) fn of(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            path: Vec::new(),
            placed: false,
            traceback: None,
            cause: None,
            thrown: None,
            failures: Vec::new(),
        }))
    }

    #[cold]
    pub(crate) fn conversion(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Conversion, message)
    }

    #[cold]
    pub(crate) fn access(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Access, message)
    }

    #[cold]
    pub(crate) fn out_of_memory() -> Self {
        Self::of(ErrorKind::Memory, "not enough memory")
    }

    #[cold]
    pub(crate) fn script(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Script, message)
    }

    #[cold]
    pub(crate) fn io(doing: impl fmt::Display, error: std::io::Error) -> Self {
        Self::of(ErrorKind::Io, format_args!("{doing}: {error}")).caused_by(Arc::new(error))
    }

    fn caused_by(mut self, cause: Arc<dyn StdError + Send + Sync>) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// Notes that the bad value lies under `step` (`[3]`, `.x`) of an enclosing value.
    #[cold]
    pub(crate) fn under(mut self, step: impl fmt::Display) -> Self {
        self.0.path.push(step.to_string());
        self
    }

    /// Notes that the bad value is element `n` of a list.
    #[cold]
    pub(crate) fn at_index(self, n: usize) -> Self {
        self.under(format_args!("[{n}]"))
    }

    /// The element that the path starts at, if it starts in a list.
    #[cold]
    pub(crate) fn outermost_index(&self) -> Option<i32> {
        self.0.path.last()?.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
    }

    /// Notes that the bad value is number `n` of several arguments or results.
    #[cold]
    pub(crate) fn at_position(self, n: i32) -> Self {
        self.under(format_args!("#{n}"))
    }

    /// Starts the path at `root`: `x: …` becomes `root.x: …`.
    #[cold]
    pub(crate) fn rooted_at(mut self, root: &str) -> Self {
        self.0.path.push(root.to_owned());
        self.reworded(str::to_owned)
    }

    /// Sets the message in a context: `context (message)`.
    #[cold]
    pub(crate) fn within(self, context: impl fmt::Display) -> Self {
        self.reworded(|message| format!("{context} ({message})"))
    }

    /// Adds `; hint` to the message, and keeps its path.
    #[cold]
    pub(crate) fn with_hint(mut self, hint: impl fmt::Display) -> Self {
        self.0.message = format!("{}; {hint}", self.0.message);
        self
    }

    /// Replaces the message, path included, and keeps everything else.
    #[cold]
    pub(crate) fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.0.message = reword(&self.to_string());
        self.0.path.clear();
        self.0.placed = false;
        self.0.thrown = None;
        self
    }

    /// Puts `place` (`cube.lua:12: `) in front, unless the message came out of Lua.
    pub(crate) fn placed(mut self, place: impl FnOnce() -> String) -> Self {
        if !self.0.placed {
            self = self.reworded(|message| place() + message);
            self.0.placed = true;
        }
        self
    }

    /// Adds the traceback. An earlier one is deeper, and stays.
    pub(crate) fn traced(mut self, traceback: Option<String>) -> Self {
        self.0.traceback = self.0.traceback.take().or(traceback);
        // Running code loaded the unfinished source, so another line at a prompt would not help.
        if self.0.kind == ErrorKind::Incomplete && self.0.traceback.is_some() {
            self.0.kind = ErrorKind::Syntax;
        }
        self
    }

    pub(crate) fn throwing(mut self, value: mlua::RegistryKey) -> Self {
        self.0.thrown = Some(Arc::new(value));
        self
    }

    pub(crate) fn thrown(&self) -> Option<&mlua::RegistryKey> {
        self.0.thrown.as_deref()
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.path.is_empty() {
            write!(f, "{}: ", words::path(&self.0.path))?;
        }
        f.write_str(&self.0.message)?;
        match self.traceback() {
            Some(traceback) if f.alternate() => write!(f, "\n{traceback}"),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:#}")
    }
}

impl StdError for Error {
    /// The message already includes the cause's own, so the chain goes on one step below it.
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.cause.as_deref()?.source()
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::of(ErrorKind::Io, &error).caused_by(Arc::new(error))
    }
}

impl From<mlua::Error> for Error {
    fn from(error: mlua::Error) -> Self {
        use mlua::Error as Mlua;
        let converted = match &error {
            Mlua::ExternalError(cause) => match cause.downcast_ref::<Self>() {
                Some(own) => return own.clone(),
                None => Self::new(&error),
            },
            Mlua::WithContext { context, cause } => {
                return Self::from(Mlua::clone(cause)).reworded(|why| format!("{context}: {why}"));
            }
            Mlua::CallbackError { traceback, cause } => {
                return Self::from(Mlua::clone(cause)).traced(Some(traceback.clone()));
            }
            Mlua::RuntimeError(text) => {
                match text.find("\nstack traceback:") {
                    // It came out of Lua, and so names its place already.
                    Some(end) => Self::script(&text[..end])
                        .placed(String::new)
                        .traced(Some(text[end + 1..].to_owned())),
                    None => Self::script(text),
                }
            }
            Mlua::SyntaxError { message, .. } => Self::syntax(message),
            Mlua::MemoryError(message) => Self::of(ErrorKind::Memory, message),
            Mlua::FromLuaConversionError { .. } | Mlua::BadArgument { .. } => {
                Self::conversion(&error)
            }
            _ => Self::new(&error),
        };
        converted.caused_by(Arc::new(error))
    }
}

impl From<Error> for mlua::Error {
    fn from(error: Error) -> Self {
        Self::external(error)
    }
}

impl Error {
    /// An error from Lua's parser, which says `<eof>` when more input could complete the source.
    pub(crate) fn syntax(message: &str) -> Self {
        let incomplete = message.trim_end_matches('\'').ends_with("<eof>");
        let kind = if incomplete { ErrorKind::Incomplete } else { ErrorKind::Syntax };
        Self::of(kind, message).placed(String::new)
    }
}
