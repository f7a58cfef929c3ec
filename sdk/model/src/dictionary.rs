//! Names, and dictionaries of named attributes.

use std::fmt;

use dynpass_abi::{EMPTY_DICTIONARY, NODE_DICTIONARY, NODE_STRING};
use smallvec::SmallVec;

use crate::Attr;
use crate::handles::interned;
use crate::node::Parts;

interned!(
    /// An interned string: the name of a symbol or of an attribute. It need not be UTF-8.
    Name
);

/// A [`Name`] that is interned once, however often the expression runs.
#[macro_export]
macro_rules! name {
    ($text:literal) => {{
        static NAME: ::std::sync::OnceLock<$crate::Name> = ::std::sync::OnceLock::new();
        *NAME.get_or_init(|| $crate::Name::new($text))
    }};
}

impl Name {
    /// Interns a name.
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        Self(Parts::leaf(NODE_STRING).bytes(text.as_ref()).intern())
    }

    /// Its bytes.
    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        self.node().parts().bytes
    }

    /// Whether it sorts before another. The first letter mostly tells.
    #[inline]
    pub(crate) fn precedes(self, other: Self) -> bool {
        self.bytes().iter().lt(other.bytes())
    }

    /// Its text, with a replacement character for each byte that is not UTF-8.
    pub fn text(self) -> std::borrow::Cow<'static, str> {
        String::from_utf8_lossy(self.bytes())
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<Name> for Attr {
    fn from(name: Name) -> Self {
        Self::from_id(name.0)
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, text: &&str) -> bool {
        self.bytes() == text.as_bytes()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.text().fmt(f)
    }
}

/// What finds an entry: a `&str`, or a [`Name`], which is faster.
pub trait Key: Copy + sealed::Sealed {
    /// Whether this key stands for `name`.
    fn is(self, name: Name) -> bool;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Name {}
    impl Sealed for &str {}
}

impl Key for Name {
    #[inline]
    fn is(self, name: Name) -> bool {
        self == name
    }
}

impl Key for &str {
    #[inline]
    fn is(self, name: Name) -> bool {
        name == self
    }
}

interned!(
    /// An interned set of named attributes, sorted by name.
    Dictionary
);

impl Dictionary {
    /// The dictionary without entries.
    pub const EMPTY: Self = Self(EMPTY_DICTIONARY);

    /// Interns a dictionary. Of entries with one name, the last counts.
    pub fn new(entries: impl IntoIterator<Item = (Name, Attr)>) -> Self {
        let mut entries: SmallVec<[[u32; 2]; 8]> =
            entries.into_iter().map(|(name, value)| [name.0, value.id()]).collect();
        if entries.is_empty() {
            return Self::EMPTY;
        }
        if !entries.is_sorted_by(|a, b| Name(a[0]).precedes(Name(b[0]))) {
            entries.reverse();
            entries.sort_by(|a, b| Name(a[0]).bytes().iter().cmp(Name(b[0]).bytes()));
            entries.dedup_by_key(|&mut [name, _]| name);
        }
        Self(Parts::leaf(NODE_DICTIONARY).children(entries.as_flattened()).intern())
    }

    /// Whether it has no entries.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// The entries, sorted by name.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Name, Attr)> + Clone + use<> {
        let children = if self.is_empty() { &[] } else { self.node().parts().children };
        children.as_chunks::<2>().0.iter().map(|&[name, value]| (Name(name), Attr::from_id(value)))
    }

    /// The value of an entry.
    #[inline]
    pub fn get(self, key: impl Key) -> Option<Attr> {
        self.iter().find(|&(name, _)| key.is(name)).map(|(_, value)| value)
    }

    /// This dictionary with one entry added or replaced.
    #[must_use]
    pub fn with(self, name: impl Into<Name>, value: impl Into<Attr>) -> Self {
        Self::new(self.iter().chain([(name.into(), value.into())]))
    }

    /// This dictionary without an entry.
    #[must_use]
    pub fn without(self, key: impl Key) -> Self {
        if self.get(key).is_none() { self } else { Self::new(self.iter().filter(|&(name, _)| !key.is(name))) }
    }
}

impl Default for Dictionary {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl From<Dictionary> for Attr {
    fn from(dictionary: Dictionary) -> Self {
        Self::from_id(dictionary.0)
    }
}

impl fmt::Debug for Dictionary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
