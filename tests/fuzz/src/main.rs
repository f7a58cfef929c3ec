//! libFuzzer's `main`, around the entry points of the library.
#![no_main]

use dynpass_fuzz as _;
