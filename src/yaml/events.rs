//! The parser behind `serde_yaml`, one event at a time. `serde_yaml` itself looks at no event
//! before it has them all.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

pub struct Event {
    pub what: What,
    pub anchor: Option<Vec<u8>>,
    /// Counted from 1.
    pub line: u64,
}

pub enum What {
    /// `is_bare` says that nothing at all is written but an anchor or a tag.
    Scalar {
        text: Vec<u8>,
        is_bare: bool,
    },
    Alias(Vec<u8>),
    Start {
        is_map: bool,
    },
    End,
}

/// They end at the first syntax error.
pub struct Events<'a> {
    /// It points into itself, so it must not move.
    parser: Box<MaybeUninit<unsafe_libyaml::yaml_parser_t>>,
    text: PhantomData<&'a str>,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut parser = Box::new_uninit();
        // SAFETY: the parser is initialised before it is used, and `text` outlives it.
        unsafe {
            assert!(unsafe_libyaml::yaml_parser_initialize(parser.as_mut_ptr()).ok);
            let length = text.len() as u64;
            unsafe_libyaml::yaml_parser_set_input_string(
                parser.as_mut_ptr(),
                text.as_ptr(),
                length,
            );
        }
        Self { parser, text: PhantomData }
    }
}

impl Iterator for Events<'_> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        loop {
            let mut raw = MaybeUninit::uninit();
            // SAFETY: a parse that succeeds fills in the event, which is copied and then freed.
            let (kind, event) = unsafe {
                if unsafe_libyaml::yaml_parser_parse(self.parser.as_mut_ptr(), raw.as_mut_ptr())
                    .fail
                {
                    return None;
                }
                let raw = raw.assume_init_mut();
                let copied = (raw.type_, copy(raw));
                unsafe_libyaml::yaml_event_delete(raw);
                copied
            };
            if event.is_some() || kind == unsafe_libyaml::YAML_NO_EVENT {
                return event;
            }
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` initialised it.
        unsafe { unsafe_libyaml::yaml_parser_delete(self.parser.as_mut_ptr()) }
    }
}

/// # Safety
///
/// The event must be as the parser gave it.
unsafe fn copy(raw: &unsafe_libyaml::yaml_event_t) -> Option<Event> {
    // SAFETY: the event's type says which part of the union is there, and names end in NUL.
    unsafe {
        let name =
            |it: *mut u8| (!it.is_null()).then(|| CStr::from_ptr(it.cast()).to_bytes().into());
        let (what, anchor) = match raw.type_ {
            unsafe_libyaml::YAML_SCALAR_EVENT => {
                let scalar = raw.data.scalar;
                let text =
                    std::slice::from_raw_parts(scalar.value, scalar.length as usize).to_vec();
                let is_bare = text.is_empty()
                    && scalar.style == unsafe_libyaml::YAML_PLAIN_SCALAR_STYLE
                    && !(scalar.anchor.is_null() && scalar.tag.is_null());
                (What::Scalar { text, is_bare }, scalar.anchor)
            }
            unsafe_libyaml::YAML_ALIAS_EVENT => {
                (What::Alias(name(raw.data.alias.anchor)?), std::ptr::null_mut())
            }
            unsafe_libyaml::YAML_SEQUENCE_START_EVENT => {
                (What::Start { is_map: false }, raw.data.sequence_start.anchor)
            }
            unsafe_libyaml::YAML_MAPPING_START_EVENT => {
                (What::Start { is_map: true }, raw.data.mapping_start.anchor)
            }
            unsafe_libyaml::YAML_SEQUENCE_END_EVENT | unsafe_libyaml::YAML_MAPPING_END_EVENT => {
                (What::End, std::ptr::null_mut())
            }
            _ => return None,
        };
        Some(Event { what, anchor: name(anchor), line: raw.start_mark.line + 1 })
    }
}
