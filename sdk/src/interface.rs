//! Analyses as plugins: declaring an interface, providing it, and asking it.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::{Attr, Block, Function, Module, Op, Region, Type, Value};

/// An analysis of one body. The host keeps its result until that body or the top level changes.
///
/// The type also implements the trait of an [`interface!`](crate::interface), and is exported with
/// [`analysis!`](macro@crate::analysis).
pub trait Analysis: Sized + Send + Sync + 'static {
    /// Analyses a function, or the top level.
    fn compute(function: &Function) -> Self;
}

/// An analysis that first looks at the whole module. Any change then outdates its results.
pub trait ModuleAnalysis: Sized + Send + Sync + 'static {
    /// What it learns from the whole module.
    type Summary: Send + Sync + 'static;

    /// Reads the module as it is before a pass starts.
    fn summarize(module: &Module) -> Self::Summary;

    /// Analyses a function, or the top level.
    fn compute(function: &Function, summary: &Arc<Self::Summary>) -> Self;

    /// A number that stands for what the summary says about a symbol, if the result for a function depends only on
    /// what it says about the symbols that this names. Passes are then spared the functions for which nothing is new.
    const DIGEST: Option<fn(&Self::Summary, Op) -> u64> = None;

    /// The summary, if it never depends on the module.
    #[doc(hidden)]
    fn fixed_summary() -> Option<Self::Summary> {
        None
    }
}

impl<A: Analysis> ModuleAnalysis for A {
    type Summary = ();

    fn summarize(_: &Module) {}

    fn compute(function: &Function, _: &Arc<()>) -> Self {
        <A as Analysis>::compute(function)
    }

    fn fixed_summary() -> Option<()> {
        Some(())
    }
}

/// A type that a query can take or return: a number, `bool`, a handle, or a [`plain!`](crate::plain) struct.
///
/// # Safety
/// It must have the layout of a C type, and all zeroes must be a valid value.
#[allow(unsafe_code)]
pub unsafe trait Plain: Copy + 'static {}

macro_rules! plain_types {
    ($($ty:ty),*) => {$(
        // SAFETY: it is a number, a `bool` or a transparent `u32`.
        #[allow(unsafe_code)]
        unsafe impl Plain for $ty {}
    )*};
}

plain_types!(
    bool,
    u8,
    u16,
    u32,
    u64,
    usize,
    i8,
    i16,
    i32,
    i64,
    f32,
    f64,
    Op,
    Value,
    Block,
    Region,
    Type,
    Attr,
    crate::llvm::ModRef
);

/// A handle or a number that may be absent, as a [`Plain`] value. In C it is `DYNPASS_NONE` then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Optional<T>(u32, PhantomData<T>);

impl<T> Optional<T> {
    /// Nothing.
    pub const NONE: Self = Self(dynpass_abi::NONE, PhantomData);
}

macro_rules! optional_types {
    ($($ty:ty: $wrap:expr, $unwrap:expr;)*) => {$(
        plain_types!(Optional<$ty>);

        impl Optional<$ty> {
            /// What it holds.
            #[inline]
            pub fn get(self) -> Option<$ty> {
                (self != Self::NONE).then(|| $wrap(self.0))
            }
        }

        impl From<$ty> for Optional<$ty> {
            #[inline]
            fn from(value: $ty) -> Self {
                Self($unwrap(value), PhantomData)
            }
        }

        impl From<Option<$ty>> for Optional<$ty> {
            #[inline]
            fn from(value: Option<$ty>) -> Self {
                value.map_or(Self::NONE, Self::from)
            }
        }
    )*};
}

optional_types! {
    u32: u32::from, u32::from;
    Op: Op::from_u32, Op::as_u32;
    Value: Value::from_u32, Value::as_u32;
    Block: Block::from_u32, Block::as_u32;
}

/// Declares a `#[repr(C)]` struct of [`Plain`] fields, which is then `Plain` too.
#[macro_export]
macro_rules! plain {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $ty:ty),* $(,)? }) => {
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        $vis struct $name { $($(#[$field_meta])* $field_vis $field: $ty),* }

        // SAFETY: it has C's layout, and each field is plain.
        unsafe impl $crate::Plain for $name where $($ty: $crate::Plain),* {}
    };
}

/// Declares the interface of an analysis: a trait for those who provide it, and a struct for those who ask.
///
/// Both sides need the same declaration, so put it into a crate of its own. The order and the types of the
/// queries are the contract: add new ones at the end, and raise the number after the `@` for any other change.
/// A query takes [`Plain`] values, and returns one, or a slice of them that the result owns.
///
/// ```
/// use dynpass_sdk::{Analysis, Function, Op, Pass, analysis, interface, pass, plugin};
///
/// interface! {
///     /// How large things are.
///     pub struct Sizes("sizes@1");
///     /// What a provider of [`Sizes`] answers.
///     pub trait SizeQueries {
///         /// The number of operations.
///         fn operations(&self, function: &Function) -> u64;
///     }
/// }
///
/// // One plugin provides it.
/// struct Counter(u64);
///
/// impl Analysis for Counter {
///     fn compute(function: &Function) -> Self {
///         Self(function.walk().count() as u64)
///     }
/// }
///
/// impl SizeQueries for Counter {
///     fn operations(&self, _: &Function) -> u64 {
///         self.0
///     }
/// }
///
/// analysis!(Counter provides Sizes, "Counts operations.");
///
/// // Any plugin may ask.
/// #[pass(requires = ["sizes"])]
/// struct Measure;
///
/// impl Pass for Measure {
///     fn run(&self, function: &mut Function) {
///         let size = Sizes::of(function).operations(function);
///         function.count("operations", size as usize);
///     }
/// }
/// # plugin!("sizes");
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! interface {
    (
        $(#[$meta:meta])* $vis:vis struct $client:ident($name:literal);
        $(#[$trait_meta:meta])* $trait_vis:vis trait $queries:ident {$(
            $(#[$query_meta:meta])*
            fn $query:ident(&self, $function:ident: &Function $(, $argument:ident: $ty:ty)* $(,)?) -> $answer:ty;
        )*}
    ) => {
        $(#[$meta])*
        $vis struct $client($crate::export::Answers);

        $(#[$trait_meta])*
        $trait_vis trait $queries {$(
            $(#[$query_meta])*
            fn $query(&self, $function: &$crate::Function $(, $argument: $ty)*) -> $answer;
        )*}

        const _: () = {
            use $crate::export::{Answer, abi::Unit};

            #[allow(non_camel_case_types)]
            enum Index { $($query),* }

            #[allow(dead_code)]
            impl $client {
                #[doc(hidden)]
                pub const NAME: &'static str = $name;

                /// The result for the function as it is now; edits outdate it. The pass must name the
                /// analysis in `requires`.
                #[track_caller]
                pub fn of(function: &$crate::Function) -> Self {
                    Self($crate::export::Answers::of(function, $name))
                }

                #[doc(hidden)]
                pub fn table<A: $queries>() -> ::std::vec::Vec<*const ()> {
                    ::std::vec![$({
                        unsafe extern "C" fn query<A: $queries>(
                            state: &A,
                            unit: *mut Unit
                            $(, $argument: $ty)*
                        ) -> <$answer as Answer>::Raw {
                            // SAFETY: whoever asks passes a unit that is lent to this thread.
                            unsafe { $crate::export::answer(unit, $name, |function| state.$query(function $(, $argument)*)) }
                        }
                        query::<A> as *const ()
                    }),*]
                }

                $(
                    $(#[$query_meta])*
                    #[inline]
                    pub fn $query(&self, $function: &$crate::Function $(, $argument: $ty)*) -> $answer {
                        $($crate::export::must_be_plain($argument);)*
                        let (entry, state, unit) = self.0.query($function, Index::$query as usize);
                        // SAFETY: an interface's name fixes the type of each entry, and `self` keeps the state.
                        unsafe {
                            let query = ::std::mem::transmute::<*const (), unsafe extern "C" fn(_, _ $(, $ty)*) -> _>(entry);
                            <$answer as Answer>::from_raw(query(state, unit $(, $argument)*))
                        }
                    }
                )*
            }
        };
    };
}

/// Exports an [`Analysis`] or a [`ModuleAnalysis`] under an [`interface!`](crate::interface), with a line that
/// describes it, and perhaps the analyses that it asks for itself:
/// `analysis!(MyAlias provides Alias, "Knows my allocator.", requires = ["loops"]);`.
#[macro_export]
macro_rules! analysis {
    ($provider:ident provides $interface:ty, $summary:literal $(, requires = [$($required:literal),* $(,)?])? $(,)?) => {
        $crate::record!("analysis ", <$interface>::NAME);
        $crate::record!("requires ", <$interface>::NAME $($(, " ", $required)*)?);

        #[allow(unexpected_cfgs)]
        const _: () = {
            $crate::export::inventory::submit!($crate::export::AnalysisRegistration(|| {
                let table = <$interface>::table::<$provider>();
                $crate::export::describe_analysis::<$provider>(<$interface>::NAME, $summary, table)
            }));
        };
    };
}
