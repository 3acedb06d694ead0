//! Tests of the catalog, of finding and installing tools, and of the build cache.

mod cache;
mod catalog;
mod compilers;
mod install;
mod sandbox;
