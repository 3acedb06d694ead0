//! The QEMU plugin that watches the code under test, and swaps buffers in long runs. build.rs
//! compiles it with nothing but the standard library, and src/trace/ is its host side.
//!
//! It knows no instruction set: the host describes each instruction in a [`table::Note`].

mod access;
mod ends;
mod path;
mod qemu;
mod stack;
mod swap;
// Only the host builds some of its values.
#[allow(dead_code)]
mod table;
mod translate;
mod watch;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

use access::Site;
use path::Run;
use table::{Swapping, Table};
use translate::Translations;
use watch::Watch;

// The guest has one CPU, whose thread makes every callback, and none within another.
static mut TABLE: *mut Table = null_mut();
static mut RAM: *mut u8 = null_mut();
static mut WATCH: Watch = Watch::IDLE;
static mut TRANSLATIONS: Translations = Translations::NONE;

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        size: usize,
        access: c_int,
        flags: c_int,
        fd: c_int,
        from: i64,
    ) -> *mut c_void;
    fn read(fd: c_int, to: *mut u8, size: usize) -> isize;
    fn write(fd: c_int, from: *const u8, size: usize) -> isize;
    safe fn gettid() -> i32;
}

/// # Safety
/// For QEMU to call. The only argument is `table=PATH`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn qemu_plugin_install(
    id: qemu::Id,
    _info: *const c_void,
    count: c_int,
    arguments: *const *const c_char,
) -> c_int {
    let argument = (count == 1).then(|| unsafe { CStr::from_ptr(*arguments) });
    let path = argument.and_then(|it| it.to_str().ok()?.strip_prefix("table="));
    let file =
        path.and_then(|path| std::fs::File::options().read(true).write(true).open(path).ok());
    let Some(file) = file else { return 1 };
    unsafe {
        let Some(table) = map(file.as_raw_fd(), size_of::<Table>()) else { return 1 };
        TABLE = table.cast();
        let Swapping { ram_descriptor, ram, .. } = (*TABLE).swapping;
        if ram.size > 0 {
            let Some(ram) = map(ram_descriptor, ram.size as usize) else { return 1 };
            RAM = ram.cast();
        }
        (*TABLE).installed = table::INSTALLED;
        qemu::qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
        qemu::qemu_plugin_register_flush_cb(id, on_flush);
    }
    0
}

unsafe fn map(descriptor: c_int, size: usize) -> Option<*mut c_void> {
    const READ_AND_WRITE: c_int = 3;
    const SHARED: c_int = 1;
    let start = unsafe { mmap(null_mut(), size, READ_AND_WRITE, SHARED, descriptor, 0) };
    (start as isize != -1).then_some(start)
}

/// Lends a static to one callback.
unsafe fn lend<T>(state: *mut T) -> &'static mut T {
    unsafe { &mut *state }
}

unsafe extern "C" fn on_translate(_: qemu::Id, block: qemu::Block) {
    unsafe { lend(&raw mut TRANSLATIONS).instrument(TABLE, lend(&raw mut WATCH), block) }
}

unsafe extern "C" fn on_flush(_: qemu::Id) {
    unsafe {
        lend(&raw mut WATCH).path.settle();
        TRANSLATIONS = Translations::NONE;
    }
}

/// Sends the host a byte, and waits for its answer.
fn ring() {
    let mut bell = 0;
    // SAFETY: the byte is there.
    unsafe {
        while write(1, &bell, 1) < 0 {}
        while read(0, &mut bell, 1) < 0 {}
    }
}

/// Gives a board the doorbell that a process has.
unsafe extern "C" fn on_idle(_: c_uint, _: *mut ()) {
    unsafe { (*TABLE).thread = gettid() };
    ring();
}

unsafe extern "C" fn on_swap(_: c_uint, _: *mut ()) {
    let swapping = unsafe { &mut (*TABLE).swapping };
    swapping.after_call(unsafe { std::slice::from_raw_parts_mut(RAM, swapping.ram.size as usize) });
}

unsafe extern "C" fn on_data_run(_: c_uint, pc: *mut ()) {
    unsafe { lend(&raw mut WATCH).refuse_to_run(pc as u64) }
}

unsafe extern "C" fn on_lacking(_: c_uint, pc: *mut ()) {
    let table = unsafe { &mut *TABLE };
    if table.lacked == 0 {
        table.lacked = pc as u64;
    }
}

unsafe extern "C" fn on_begin(_: c_uint, _: *mut ()) {
    unsafe { lend(&raw mut WATCH).begin(&mut *TABLE) }
}

unsafe extern "C" fn on_end(_: c_uint, _: *mut ()) {
    unsafe { lend(&raw mut WATCH).end() }
}

unsafe extern "C" fn on_run(_: c_uint, run: *mut Run) {
    unsafe { lend(&raw mut WATCH).enter(&mut *run) }
}

unsafe extern "C" fn on_stack_change(_: c_uint, site: *mut Site) {
    unsafe { lend(&raw mut WATCH).stack.change(&(*site).note) }
}

unsafe extern "C" fn on_access<const IS_SPECIAL: bool>(
    _: c_uint,
    info: u32,
    address: u64,
    site: *mut Site,
) {
    unsafe { lend(&raw mut WATCH).access::<IS_SPECIAL>(&mut *site, info, address) }
}
