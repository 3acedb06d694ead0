//! tricore
